import type { PoolSpec } from '@paceline/jobspec';
import type { ApiClient, JobFile } from '../harness/api-client.js';
import type { MasterProcess } from '../harness/master-process.js';
import type { MasterPlan } from '../harness/master-protocol.js';
import type { Scope } from '../harness/scope.js';
import type { Watch } from '../harness/watch.js';
import type { Figures } from '../report/result.js';

export interface StormSize {
  readonly tasks: number;
  readonly agents: number;
  /** Each storm has its own default. */
  readonly jobs?: number | undefined;
  readonly seed: number;
}

export interface StormContext {
  readonly scope: Scope;
  readonly master: MasterProcess;
  readonly api: ApiClient;
  readonly watch: Watch;
  readonly storm: Storm;
}

export interface Storm {
  readonly tasks: number;
  readonly cluster: MasterPlan;
  readonly jobs: readonly JobFile[];
  /** They are created before the jobs. */
  readonly pools?: readonly PoolSpec[];
  readonly serveArgs?: readonly string[];
  /** Runs beside the storm, ends once `watch.isOver`, and adds its figures to the round's. */
  readonly alongside?: (context: StormContext) => Promise<Figures>;
}
