import { v1 } from '@paceline/mesos/codec';
import type { HealthCheckSpec, WaitMs } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import type { Blank } from '../wire/blank.js';
import type { Draft } from '../wire/writer.js';
import { variablesOf } from './command.js';
import { innerPort } from './container.js';
import { shellWord } from './shell.js';

type HealthCheck = Draft<v1.HealthCheck.$Properties>;

const { Type } = v1.HealthCheck;

/** What is absent or 0 is left to Mesos' defaults. */
export function healthCheckOf(check: HealthCheckSpec, task: TaskSource): HealthCheck {
  return {
    delay_seconds: secondsOf(check.delayMs),
    interval_seconds: secondsOf(check.intervalMs),
    timeout_seconds: secondsOf(check.timeoutMs),
    grace_period_seconds: secondsOf(check.gracePeriodMs),
    consecutive_failures: check.maxFailures || undefined,
    ...probeOf(check, task),
  };
}

function secondsOf(wait: WaitMs | undefined): number | undefined {
  if (wait === 'none') return 0;
  return wait ? wait / 1000 : undefined;
}

function probeOf(check: HealthCheckSpec, task: TaskSource): HealthCheck {
  if (check.type === 'command') {
    // A check inherits the task's variables. Any that were written here would be published by the master.
    const value = check.shareEnv === false ? withoutVariables(check.command, task) : check.command;
    return { type: Type.COMMAND, command: { value, shell: true } };
  }
  const port = probedPort(check.port, task);
  if (check.type === 'tcp') return { type: Type.TCP, tcp: { port } };
  // Mesos rejects an empty path or scheme.
  return { type: Type.HTTP, http: { port, path: check.path || undefined, scheme: check.scheme || undefined } };
}

/**
 * Only the command can shed what it inherits: under Docker, a check's own environment goes to the `docker` client.
 * A shell's `unset` refuses some names, and the paths are absolute because the task may set PATH.
 */
function withoutVariables(command: string, task: TaskSource): string {
  const options = new Set(variablesOf(task).map(({ name }) => `-u ${shellWord(name)}`));
  return `exec /usr/bin/env ${[...options].join(' ')} /bin/sh -c ${shellWord(command)}`;
}

/** Checks run inside the container's network. */
export function probedPort(port: string | number, task: TaskSource): number | Blank {
  if (typeof port === 'number') return port;
  const index = (task.spec.ports ?? []).findIndex(({ name }) => name === port);
  return innerPort(task, index);
}
