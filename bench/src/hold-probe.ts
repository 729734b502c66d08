// Preloaded into the scheduler with --import. It answers each message with the longest holds since the one before.
import { openSync, readSync } from 'node:fs';
import { PerformanceObserver } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import { longestHolds, type Gap, type Span } from './harness/holds.js';

const TICK_MS = 5;
const NS_PER_MS = 1e6;

/** `process.cpuUsage` would count the workers too. */
function mainThreadCpuClock(): () => number {
  const file = openSync(`/proc/self/task/${process.pid}/schedstat`, 'r');
  const buffer = Buffer.alloc(32);
  return () => parseInt(buffer.toString('latin1', 0, readSync(file, buffer, 0, buffer.length, 0)), 10) / NS_PER_MS;
}

function startProbe(): void {
  const readCpuMs = process.platform === 'linux' ? mainThreadCpuClock() : undefined;
  const gaps: Gap[] = [];
  const collections: Span[] = [];

  let last = { atMs: performance.now(), cpuMs: readCpuMs?.() ?? 0 };
  setInterval(() => {
    const now = { atMs: performance.now(), cpuMs: readCpuMs?.() ?? 0 };
    gaps.push({ startMs: last.atMs, endMs: now.atMs, cpuMs: readCpuMs && now.cpuMs - last.cpuMs });
    last = now;
  }, TICK_MS).unref();

  new PerformanceObserver((list) => {
    for (const { startTime, duration } of list.getEntries()) {
      collections.push({ startMs: startTime, endMs: startTime + duration });
    }
  }).observe({ type: 'gc' });

  const answer = async (): Promise<void> => {
    // The gap under way has to end first, and Node reports a collection some turns after it.
    await sleep(2 * TICK_MS);
    const ended = gaps.splice(0);
    for (let turn = 0; turn < 3; turn++) await sleep(TICK_MS);
    const holds = longestHolds(ended, collections);
    // This search is the probe's own work, and no part of the next answer.
    gaps.length = collections.length = 0;
    last = { atMs: performance.now(), cpuMs: readCpuMs?.() ?? 0 };
    process.send?.(holds);
  };
  process.on('message', () => void answer());
  process.channel?.unref();
}

// Workers inherit the flag.
if (isMainThread) startProbe();
