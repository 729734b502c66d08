export type {
  BuildBatch,
  BuiltBatch,
  BuiltLaunch,
  LaunchRequest,
  NamingOptions,
  OwnResources,
  PortRotation,
  TaskGroup,
} from './batch-types.js';
export { buildBatch } from './build-batch.js';
export { MAX_SECRET_BYTES } from './defaults.js';
export { dockerEntrypointOf, dockerUserOf } from './docker-options.js';
export { TaskBuildError, type TaskBuildErrorCode } from './errors.js';
export { needBeyond, needOf, Room, type Need, type PortContext, type Shortage } from './fit.js';
export { DEFAULT_KILL_GRACE_PERIOD_MS } from './messages/task-info.js';
export { mapsPorts } from './network.js';
export { isCheckedByMesos, READINESS_DEFAULTS, readinessWaitsOf } from './readiness.js';
export type { OfferInput } from './offers.js';
export { OperationBuilder, type BuiltOperation, type OperationBuilderOptions } from './operation-builder.js';
export {
  asOneTask,
  DEFAULT_EXECUTOR_RESOURCES,
  LEAST_EXECUTOR_RESOURCES,
  MAX_SIDECARS,
  membersOf,
  sharedDirFault,
} from './pod.js';
export type { ResourceLimits } from './resource-limits.js';
export { TaskBuilder } from './task-builder.js';
export type { AcceptOptions, BuildOptions, BuiltTask, TaskBuilderOptions } from './task-builder.js';
export { executorIdOf, formatMemberId, formatTaskId, parseMemberId, parseTaskId, type TaskIdParts } from './task-id.js';
export type * from './task-spec.js';
export { validateTaskSpec } from './validate.js';
export { validateSecretValues } from './validate-secrets.js';
export type { VolumeSpec } from './volume-spec.js';
