export { AgentDirectory, type Agent, type AgentDirectoryOptions, type AgentListener } from './agents.js';
export { attributesOf, type Attributes } from './attributes.js';
export { DeadlineQueue, type Deadline } from './deadline-queue.js';
export { capacityFor, type Holdings } from './holdings.js';
export { KillTracker } from './kills.js';
export { OfferDemand } from './offer-demand.js';
export {
  NoOfferError,
  OfferPool,
  type Claim,
  type HeldOffer,
  type HostEvent,
  type OfferPoolOptions,
} from './offer-pool.js';
export { Pace } from './pace.js';
export { countInRanges, mergeRanges, rangesContain, searchRanges, type Range } from './ranges.js';
export { Reconciler } from './reconciler.js';
export { equalLabels, FRAMEWORK_LABEL, labelsOf, RESOURCE_PARTS, VOLUME_LABEL } from './reservations.js';
export type { Labels, ReservationOptions, ResourcePart } from './reservations.js';
export { addTotals, isUsableResource, NO_RESOURCES, partOf, rangesOf, toMilli, totalResources } from './resources.js';
export type { ResourceTotals } from './resources.js';
export type { RetryOptions } from './retry-schedule.js';
export { ShardedMap } from './sharded-map.js';
export { diskTypeOf, NO_STORAGE, storageOf } from './storage.js';
export type { Disk, DiskType, LabelledReservation, Storage, Volume } from './storage.js';
export { taskEvent, type TaskEvent } from './task-event.js';
export { fateOf, healthOf, taskStateOf, type Fate, type Health, type TaskState } from './task-state.js';
