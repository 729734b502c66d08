import { expect } from 'vitest';
import { startProgram } from '@paceline/testkit/scheduler';

/** The client commands, aimed at one scheduler. */
export function cliAt(url: string, env = {}) {
  const start = (...args: string[]) => startProgram(args, { env: { PACELINE_URL: url, ...env } });
  const run = (...args: string[]) => start(...args).ended;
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
