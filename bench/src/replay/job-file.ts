import type { JobShape } from '@paceline/trace';
import type { JobFile } from '../harness/api-client.js';

const DEFAULT_BACKOFF = { initialMs: 1000, factor: 2, maxMs: 300_000 };
const DEFAULT_UPDATE = { maxSurge: 1, maxUnavailable: undefined, minReadyMs: 1000 };
const KILL_DELAY_MS = 2000;
const UNREACHABLE_MS = 30_000;

/** A job that the scheduler treats as it did the recorded one, with its waits divided by the speed. */
export function jobFileOf(shape: JobShape, name: string, instances: number, speed: number): JobFile {
  const { kind, resources, ports = [], constraints, priority, placement, retries, revision = 0 } = shape;
  const { initialMs, factor, maxMs } = shape.backoff ?? DEFAULT_BACKOFF;
  const { maxSurge, maxUnavailable, minReadyMs } = shape.update ?? DEFAULT_UPDATE;
  const wait = (recordedMs: number): string => `${Math.round(recordedMs / speed)}ms`;
  return {
    name,
    kind,
    instances,
    resources: Object.fromEntries(Object.entries(resources).filter(([, amount]) => amount > 0)),
    // The master simulates tasks, so this never runs. A change to it starts a rollout.
    command: `: revision ${revision}`,
    ports: ports.map((port, index) => ({ name: `port${index}`, port })),
    constraints,
    priority,
    placement,
    retries,
    backoff: { initial: wait(initialMs), factor, max: wait(maxMs) },
    replaceUnreachableAfter: wait(UNREACHABLE_MS),
    ...(kind === 'service' && {
      killDelay: wait(ports.length > 0 ? KILL_DELAY_MS : 0),
      // A rollback is in the trace as a submission of its own.
      update: { maxSurge, maxUnavailable, minReady: wait(minReadyMs), deadline: '3650d', autoRollback: false },
    }),
  };
}
