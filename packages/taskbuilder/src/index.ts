export type { BuildBatch, BuiltBatch, BuiltLaunch, LaunchRequest, NamingOptions, TaskGroup } from './batch-types.js';
export { needOf, Room, type Need, type PortContext, type Shortage } from './fit.js';
export type * from './task-spec.js';
