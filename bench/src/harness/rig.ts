import { startMaster, type MasterProcess } from './master-process.js';
import type { MasterPlan } from './master-protocol.js';
import { startScheduler, type SchedulerProcess } from './scheduler-process.js';
import type { Scope } from './scope.js';
import { prepare, type PreparedSetup, type Setup } from './setup.js';

export interface RunOptions {
  readonly setup: Setup;
  /** How long the books may stand still before the missing tasks count as lost. */
  readonly patienceMs: number;
}

export interface Rig extends SchedulerProcess {
  readonly master: MasterProcess;
  readonly prepared: PreparedSetup;
}

/** A master that makes no offers yet, and a scheduler with an empty store that is subscribed to it. */
export async function startRig(scope: Scope, cluster: MasterPlan, setup: Setup): Promise<Rig> {
  const master = await startMaster(scope, cluster);
  const prepared = await prepare(scope, setup, master.url);
  return { master, prepared, ...(await startScheduler(scope, prepared)) };
}
