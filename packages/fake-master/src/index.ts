export type { Clock } from './clock.js';
export type { ServerLedgerReport } from './controls.js';
export { FakeMasterError, type FakeMasterErrorCode } from './errors.js';
export type { AgentStanding } from './model/agent.js';
export type { Answer } from './model/answer.js';
export type { CallSelection, DropManner } from './model/call-faults.js';
export type { Faults } from './model/faults.js';
export type { EventSink } from './model/framework.js';
export type { LatencySummary } from './model/latencies.js';
export type { AppliedOperation, Ledger, LedgerReport } from './model/ledger.js';
export { MasterModel, type OperatorAnswer } from './model/master-model.js';
export type { AgentSummary, TaskSummary } from './model/roster.js';
export type { ReservationSummary, VolumeSummary } from './model/storage.js';
export type {
  AgentSpec,
  ClusterOptions,
  Credential,
  FakeMasterOptions,
  MasterModelOptions,
  TaskEnd,
} from './options.js';
export { Random } from './random.js';
export type { ResourceSummary } from './resources/summary.js';
export { startFakeMaster, type FakeMaster } from './start.js';
export type { CheckOutcome } from './tasks/checkers.js';
export type { KnownSecrets, TaskSecrets } from './tasks/secrets.js';
export type { Behaviour, SimulatedTask } from './tasks/simulated.js';
export { validateAccept, type RefusedTask } from './validation/validate-accept.js';
