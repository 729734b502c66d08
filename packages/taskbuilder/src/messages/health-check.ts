import { v1 } from '@paceline/mesos/codec';
import type { HealthCheckSpec } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import type { Blank } from '../wire/blank.js';
import { CommandInfo, HealthCheck, HttpCheck, TaskInfo, TcpCheck } from '../wire/fields.js';
import type { Writer } from '../wire/writer.js';
import { variableNamesOf } from './command.js';
import { msOf } from './common.js';
import { innerPort } from './container.js';
import { shellWord } from './shell.js';

export function writeHealthCheck(out: Writer, check: HealthCheckSpec, task: TaskSource): void {
  const message = out.open(TaskInfo.health_check);
  // What is absent or 0 is left to Mesos' defaults.
  if (check.delayMs) out.double(HealthCheck.delay_seconds, msOf(check.delayMs) / 1000);
  if (check.intervalMs) out.double(HealthCheck.interval_seconds, check.intervalMs / 1000);
  if (check.timeoutMs) out.double(HealthCheck.timeout_seconds, check.timeoutMs / 1000);
  if (check.gracePeriodMs) out.double(HealthCheck.grace_period_seconds, msOf(check.gracePeriodMs) / 1000);
  if (check.maxFailures) out.varint(HealthCheck.consecutive_failures, check.maxFailures);
  if (check.type === 'command') {
    out.varint(HealthCheck.type, v1.HealthCheck.Type.COMMAND);
    const command = out.open(HealthCheck.command);
    // A check inherits the task's variables. Any that were written here would be published by the master.
    out.text(CommandInfo.value, check.shareEnv === false ? withoutVariables(check.command, task) : check.command);
    out.bool(CommandInfo.shell, true);
    out.close(command);
  } else if (check.type === 'http') {
    out.varint(HealthCheck.type, v1.HealthCheck.Type.HTTP);
    const http = out.open(HealthCheck.http);
    out.varint(HttpCheck.port, probedPort(check.port, task));
    // Mesos rejects an empty path or scheme.
    if (check.path) out.text(HttpCheck.path, check.path);
    if (check.scheme) out.text(HttpCheck.scheme, check.scheme);
    out.close(http);
  } else {
    out.varint(HealthCheck.type, v1.HealthCheck.Type.TCP);
    const tcp = out.open(HealthCheck.tcp);
    out.varint(TcpCheck.port, probedPort(check.port, task));
    out.close(tcp);
  }
  out.close(message);
}

/**
 * Only the command can shed what it inherits: under Docker, a check's own environment goes to the `docker` client.
 * A shell's `unset` refuses some names, and the paths are absolute because the task may set PATH.
 */
function withoutVariables(command: string, task: TaskSource): string {
  const options = variableNamesOf(task).map((name) => `-u ${shellWord(name)}`);
  return `exec /usr/bin/env ${options.join(' ')} /bin/sh -c ${shellWord(command)}`;
}

/** Checks run inside the container's network. */
function probedPort(port: string | number, task: TaskSource): number | Blank {
  if (typeof port === 'number') return port;
  const index = (task.spec.ports ?? []).findIndex(({ name }) => name === port);
  return innerPort(task, index);
}
