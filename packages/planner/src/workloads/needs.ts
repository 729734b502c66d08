import type { Controls } from '../controls/controls.js';
import type { JobTable } from '../jobs/job-table.js';
import type { Placement } from '../placement/placement.js';
import type { PoolTree } from '../pools/pool-tree.js';
import type { Context } from '../records/context.js';
import type { SecretTable } from '../secrets/secret-table.js';
import type { TaskTable } from '../tasks/task-table.js';
import type { VolumeTable } from '../volumes/volume-table.js';
import type { Backoffs } from './backoffs.js';
import type { Replacements } from './replacements.js';

/** The owners that this folder's functions work with. */
export interface WorkloadNeeds {
  readonly context: Context;
  readonly controls: Controls;
  readonly pools: PoolTree;
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
  readonly secrets: SecretTable;
  readonly volumes: VolumeTable;
  readonly placement: Placement;
  readonly backoffs: Backoffs;
  readonly replacements: Replacements;
}
