import { existsSync } from 'node:fs';
import { startPostgres } from './postgres.js';
import type { SchedulerOptions } from './scheduler-process.js';
import type { Scope } from './scope.js';

/** How the scheduler under test is run. */
export interface Setup {
  readonly store: 'sqlite' | 'postgres';
  readonly workers?: number | undefined;
  /** Record a trace, to a temporary file unless this is a path that is still free. */
  readonly record?: string | boolean | undefined;
  /** Where the scheduler leaves a CPU profile of each thread. */
  readonly profile?: string | undefined;
  readonly serveArg?: readonly string[] | undefined;
  readonly probesHolds?: boolean | undefined;
}

export interface PreparedSetup extends SchedulerOptions {
  readonly postgresPid: number | undefined;
}

/** Each call gives an empty store, so that no round inherits anything from the one before. */
export async function prepare(scope: Scope, setup: Setup, masterUrl: string): Promise<PreparedSetup> {
  const postgres = setup.store === 'postgres' ? await startPostgres(scope) : undefined;
  return {
    masterUrl,
    storeUrl: postgres?.url,
    postgresPid: postgres?.pid,
    workers: setup.workers,
    recordPath: await recordPathOf(scope, setup),
    serveArgs: setup.serveArg,
    probesHolds: setup.probesHolds,
    nodeArgs: setup.profile === undefined ? [] : ['--cpu-prof', '--cpu-prof-dir', setup.profile],
  };
}

/** The scheduler never overwrites a trace, so the rounds after the first need files of their own. */
async function recordPathOf(scope: Scope, { record }: Setup): Promise<string | undefined> {
  if (!record) return undefined;
  return record === true || existsSync(record) ? `${await scope.makeTempDir()}/storm.trace` : record;
}

export function describeSetup({ store, workers, record, profile, serveArg = [] }: Setup): string {
  return [
    store === 'postgres' ? 'PostgreSQL' : 'SQLite',
    ...(workers === undefined ? [] : [`--workers ${workers}`]),
    ...(record ? ['recording'] : []),
    ...(profile === undefined ? [] : ['profiled']),
    ...(serveArg.length === 0 ? [] : [serveArg.join(' ')]),
  ].join(', ');
}
