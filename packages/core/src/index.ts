export { countInRanges, mergeRanges, rangesContain, type Range } from './ranges.js';
export { addTotals, isUsableResource, NO_RESOURCES, rangesOf, toMilli, totalResources } from './resources.js';
export type { ResourceTotals } from './resources.js';
export { fateOf, healthOf, taskStateOf, type Fate, type Health, type TaskState } from './task-state.js';
