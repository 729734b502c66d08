import { v1 } from '@paceline/mesos/codec';
import { isCheckedByMesos, readinessWaitsOf } from '../readiness.js';
import type { ReadinessSpec } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import type { Draft } from '../wire/writer.js';
import { probedPort } from './health-check.js';
import { exitingOnSignal } from './shell.js';

type CheckInfo = Draft<v1.CheckInfo.$Properties>;

const { Type } = v1.CheckInfo;

/** `TaskInfo.check`, if the task has a readiness check that its executor can run. */
export function readinessCheckOf(task: TaskSource): CheckInfo | undefined {
  const { readiness } = task.spec;
  if (!readiness || !isCheckedByMesos(task.spec)) return undefined;
  const { delayMs, intervalMs, timeoutMs } = readinessWaitsOf(readiness);
  return {
    delay_seconds: delayMs / 1000,
    interval_seconds: intervalMs / 1000,
    timeout_seconds: timeoutMs / 1000,
    ...probeOf(readiness, task),
  };
}

function probeOf(check: ReadinessSpec, task: TaskSource): CheckInfo {
  // A command inherits the task's variables, secrets included, so none is written here.
  if (check.type === 'command')
    return { type: Type.COMMAND, command: { command: { value: exitingOnSignal(check.command), shell: true } } };
  const port = probedPort(check.port, task);
  if (check.type === 'tcp') return { type: Type.TCP, tcp: { port } };
  return { type: Type.HTTP, http: { port, path: check.path || undefined } };
}
