import { policyOf } from '@paceline/jobspec';
import { formatDuration } from '@paceline/jobspec/units';
import type { JobShape } from '@paceline/trace';
import type { JobFile } from '../harness/api-client.js';

/** A job that the scheduler treats as it did the recorded one, with its waits divided by the speed. */
export function jobFileOf(shape: JobShape, name: string, instances: number, speed: number): JobFile {
  const { kind, resources, constraints, priority, placement, retries, revision = 0 } = shape;
  const ports = (shape.ports ?? []).map((port, index) => ({ name: `port${index}`, port }));
  // A wait that the job left to its default must shrink with the speed too.
  const defaults = policyOf({ name, kind, instances, resources, ports, retries });
  const { initialMs, factor, maxMs } = shape.backoff ?? defaults.backoff;
  const { maxSurge, minReadyMs } = shape.update ?? defaults.update;
  const maxUnavailable = shape.update?.maxUnavailable;
  const unreachableMs = shape.replaceUnreachableAfterMs ?? defaults.replaceUnreachableAfterMs;
  const wait = (recordedMs: number): string => formatDuration(recordedMs / speed);
  return {
    name,
    kind,
    instances,
    // A trace has what tasks really asked for, so one without memory must not get the default.
    resources: { mem: 0, ...Object.fromEntries(Object.entries(resources).filter(([, amount]) => amount > 0)) },
    // The master simulates tasks, so this never runs. A change to it starts a rollout.
    command: `: revision ${revision}`,
    ports,
    constraints,
    priority,
    placement,
    retries,
    backoff: { initial: wait(initialMs), factor, max: wait(maxMs) },
    replaceUnreachableAfter: unreachableMs === 'never' || unreachableMs === Infinity ? 'never' : wait(unreachableMs),
    ...(kind === 'service' && {
      killDelay: wait(shape.killDelayMs ?? defaults.killDelayMs),
      // A rollback is in the trace as a submission of its own.
      update: { maxSurge, maxUnavailable, minReady: wait(minReadyMs), deadline: '3650d', autoRollback: false },
    }),
  };
}
