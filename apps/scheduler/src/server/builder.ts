// Builds tasks on a pool of threads, or inline.
import { availableParallelism } from 'node:os';
import type { Builder } from '@paceline/engine';
import { buildBatch, type BuildBatch, type BuiltBatch } from '@paceline/taskbuilder';
import { Piscina } from 'piscina';
import { BUILD_WORKER_URL } from '../paths.js';

export interface ClosableBuilder extends Builder {
  close(): Promise<void>;
}

/** One being built and one waiting, so that a worker never idles while the main thread is busy. */
const BATCHES_PER_WORKER = 2;
const EMPTY_BATCH: BuildBatch = { frameworkId: '', naming: {}, specs: [], launches: [] };

/** One builder keeps up with the main thread, so more only take peaks. On a single core a thread gains nothing. */
export function defaultWorkers(cores = availableParallelism()): number {
  return Math.min(cores - 1, Math.ceil(cores / 4), 4);
}

/** A worker that dies rejects its batches, which the engine places again, and the pool replaces it. */
export async function startBuilder(workers: number, onIdleFailure: (error: unknown) => void): Promise<ClosableBuilder> {
  if (workers === 0) {
    return {
      concurrency: 1,
      build: (batch) => new Promise((resolve) => resolve(buildBatch(batch))),
      close: () => Promise.resolve(),
    };
  }
  const pool = new Piscina<BuildBatch, BuiltBatch>({
    filename: BUILD_WORKER_URL.href,
    minThreads: workers,
    maxThreads: workers,
    concurrentTasksPerWorker: BATCHES_PER_WORKER,
    recordTiming: false,
  });
  pool.on('error', onIdleFailure);
  // A worker that cannot load should stop the start, not the first job.
  await pool.run(EMPTY_BATCH);
  return {
    concurrency: workers * BATCHES_PER_WORKER,
    build: (batch) => pool.run(batch),
    close: () => pool.destroy(),
  };
}
