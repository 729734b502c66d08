// The key `resourceLimits`, and what must hold between it and `resources`.
import type { ResourceLimits } from '@paceline/taskbuilder';
import { z } from 'zod';
import type { Path } from '../problems.js';
import { A_SIZE } from '../units.js';
import { section, shown } from './key.js';
import { amount, size } from './values.js';

/** An agent that limits memory, as Docker always does, would allow a task that asks for none only 32 MiB. */
export const DEFAULT_MEM_MIB = 128;

/** No agent has this many MiB, while Kubernetes' smallest usual sizes have this many bytes. */
export const LEAST_TAKEN_FOR_BYTES = { mem: 2 ** 25, disk: 2 ** 29 };

const unlimited = z.literal('unlimited');

export const resourceLimits = section({
  cpus: shown(
    z.union([amount, unlimited], 'must be a number of CPUs, or "unlimited"'),
    'The most CPUs that the task may use, or `unlimited`.',
    { absent: "the agent's choice" },
  ),
  mem: shown(
    z.union([size, unlimited], `must be "unlimited", or ${A_SIZE}`),
    'The task is killed if it uses more memory than this size. It can be `unlimited`.',
    { absent: '`resources.mem`' },
  ),
});

interface LimitedTask {
  readonly resources?: Readonly<Record<string, number>>;
  readonly resourceLimits?: ResourceLimits;
}

export function checkResourceLimits(
  task: LimitedTask,
  report: (path: Path, text: string, suggestion?: string) => void,
): void {
  const mem = task.resourceLimits?.mem;
  if (typeof mem === 'number' && mem >= LEAST_TAKEN_FOR_BYTES.mem) {
    const text = 'is more than any agent has: a bare number is MiB, and not bytes as in Kubernetes';
    report(['resourceLimits', 'mem'], text, `${Math.ceil(mem / 2 ** 20)}MiB`);
  }
  const requests = { cpus: task.resources?.cpus, mem: task.resources?.mem ?? DEFAULT_MEM_MIB };
  for (const name of ['cpus', 'mem'] as const) {
    const [limit, request] = [task.resourceLimits?.[name], requests[name]];
    if (limit === undefined) continue;
    if (!request) report(['resourceLimits', name], `needs resources.${name} above 0`);
    else if (limit !== 'unlimited' && limit < request) {
      const asked = name === 'mem' ? `${request} MiB` : request;
      report(['resourceLimits', name], `must be "unlimited", or at least resources.${name}, which is ${asked}`);
    }
  }
}
