import { expect, vi } from 'vitest';
import { startProgram } from '@paceline/test-programs';
import { createProgram, runProgram } from '../../src/cli/program.js';

// The real one takes over the signals of the process, and ends it. Here a scheduler that does start is stopped again.
vi.mock('../../src/server/signals.js', () => ({
  async runUntilSignalled(start) {
    const scheduler = await start();
    scheduler.stop();
    await scheduler.ended;
  },
}));

/**
 * Runs `paceline ARGS` in the test's own process, with none of the caller's PACELINE_ variables. It borrows the
 * process's outputs and environment, so only one may run at a time.
 */
export async function runInProcess(args: string[], env: Record<string, string | undefined> = {}) {
  for (const name of Object.keys(process.env)) if (name.startsWith('PACELINE_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const writes = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true));
  try {
    await runProgram(createProgram(), args);
    const [stdout, stderr] = writes.map(({ mock }) => mock.calls.map(([chunk]) => String(chunk)).join(''));
    return { code: process.exitCode ?? 0, stdout: stdout.replace(/\n$/, ''), stderr };
  } finally {
    process.exitCode = undefined;
    for (const write of writes) write.mockRestore();
    vi.unstubAllEnvs();
  }
}

/** The client commands, aimed at one scheduler. Only `start` makes a process, for a command that runs beside others. */
export function cliAt(url: string, env = {}) {
  const start = (...args: string[]) => startProgram(args, { env: { PACELINE_URL: url, ...env } });
  const run = (...args: string[]) => runInProcess(args, { PACELINE_URL: url, ...env });
  /** Resolves with the output of a command that must succeed. */
  async function ok(...args: string[]) {
    const { code, stdout, stderr } = await run(...args);
    expect(code, `paceline ${args.join(' ')}\n${stdout}\n${stderr}`).toBe(0);
    return stdout;
  }
  return { start, run, ok, json: async (...args: string[]) => JSON.parse(await ok(...args, '--json')) };
}

const resources = { cpus: 0.01, mem: 8 };

export function service(name: string, fields = {}) {
  return { name, resources, command: 'exec sleep 300', update: { minReady: '0s' }, killDelay: '0s', ...fields };
}

export function batch(name: string, command: string, fields = {}) {
  return { name, kind: 'batch', resources, command, ...fields };
}
