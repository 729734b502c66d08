import { existsSync } from 'node:fs';
import { PostgresServer } from '@paceline/loopback/postgres';
import { messageOf } from '@paceline/mesos/errors';
import { BenchError } from '../errors.js';
import type { Scope } from './scope.js';

/** How the scheduler under test is run. What is left out keeps its default. */
export interface Setup {
  readonly store: 'sqlite' | 'postgres';
  readonly workers?: number | undefined;
  /** Record a trace, to a temporary file unless this is a path that is still free. */
  readonly record?: string | boolean | undefined;
  /** Where the scheduler leaves a CPU profile of each thread. */
  readonly profile?: string | undefined;
  readonly serveArg?: readonly string[] | undefined;
  /** Preloads the probe that `takeHolds` asks. */
  readonly probesHolds?: boolean | undefined;
}

export interface PreparedSetup extends Setup {
  readonly masterUrl: string;
  readonly recordPath: string | undefined;
  /** A PostgreSQL URL. Without one, SQLite in a temporary folder. */
  readonly storeUrl: string | undefined;
  readonly postgresPid: number | undefined;
}

/** Each call gives an empty store, so that no round inherits anything from the one before. */
export async function prepare(scope: Scope, setup: Setup, masterUrl: string): Promise<PreparedSetup> {
  const postgres = setup.store === 'postgres' ? await startPostgres(scope) : undefined;
  const recordPath = await recordPathOf(scope, setup);
  return { ...setup, masterUrl, recordPath, storeUrl: postgres?.url, postgresPid: postgres?.pid };
}

async function startPostgres(scope: Scope): Promise<{ url: string; pid: number | undefined }> {
  try {
    const server = new PostgresServer(await scope.makeTempDir());
    scope.defer(() => server.stop());
    await server.init();
    await server.start(({ message }) => scope.fail(new BenchError(message)));
    return { url: `postgres://paceline:${server.password}@127.0.0.1:${server.port}/postgres`, pid: server.pid };
  } catch (error) {
    throw new BenchError(messageOf(error));
  }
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
