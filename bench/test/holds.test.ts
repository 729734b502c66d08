import { describe, expect, it } from 'vitest';
import { Child } from '../src/harness/child.js';
import { HOLD_PROBE_ARGS, takeHolds } from '../src/harness/hold-meter.js';
import { longestHolds } from '../src/harness/holds.js';
import { withScope } from '../src/harness/scope.js';

describe('the longest hold of an event loop', () => {
  it('leaves out just the part of each collection that lies within a gap', () => {
    const gaps = [
      { startMs: 0, endMs: 300, cpuMs: 290 },
      { startMs: 300, endMs: 420, cpuMs: 30 },
      { startMs: 420, endMs: 490, cpuMs: 70 },
    ];
    const collections = [
      { startMs: 10, endMs: 210 },
      { startMs: 250, endMs: 310 },
    ];
    expect(longestHolds(gaps, collections)).toEqual({ holdMs: 110, holdWithGcMs: 300, holdCpuMs: 70 });
  });

  /** The holds of a process that runs `code` once, in one turn. */
  const holdsOf = (code: string) =>
    withScope(async (scope) => {
      const program = `const kept = Array.from({ length: 500000 }, () => ({}));
        process.on('SIGUSR2', () => { ${code}; console.log('done'); });
        setInterval(() => kept, 1000);
        console.log('ready');`;
      const lines: string[] = [];
      const child = new Child(scope, process.execPath, [...HOLD_PROBE_ARGS, '--expose-gc', '-e', program], {
        name: 'The program',
        ipc: true,
        onLine: (line) => lines.push(line),
      });
      await scope.until('the program to start', () => lines.includes('ready'));
      await takeHolds(scope, child);
      child.process.kill('SIGUSR2');
      await scope.until('the turn to end', () => lines.includes('done'));
      return takeHolds(scope, child);
    });

  it('is seen by the probe', { timeout: 60_000 }, async () => {
    const { holdMs } = await holdsOf('Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300)');
    expect(holdMs).toBeGreaterThan(290);
  });

  it('does not include the collections that the probe sees', { timeout: 60_000 }, async () => {
    const { holdMs, holdWithGcMs } = await holdsOf('for (const end = Date.now() + 500; Date.now() < end; ) gc()');
    expect(holdWithGcMs).toBeGreaterThan(490);
    expect(holdMs).toBeLessThan(holdWithGcMs);
  });
});
