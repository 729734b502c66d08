import { dockerUserOf, type ContainerSpec, type ExecutorSpec, type HealthCheckSpec } from '@paceline/taskbuilder';
import type { HealthProbe, PortSpec, TaskSpec, WaitMs } from '@paceline/taskbuilder';
import type { Duration, JobExecutor, JobHealthCheck, JobOverride, JobPort, JobSpec } from './job-spec.js';
import { mergeFields, mergeOutline } from './merge.js';
import { overrideOf } from './overrides.js';
import { sortedByKey, unlessEmpty, withoutUndefined } from './plain-data.js';
import { durationMs } from './units.js';

/** Mesos has no "never", but no check fails this often in a row. */
const NEVER_KILL = 2 ** 32 - 1;

/** An agent that limits memory, as Docker always does, would allow a task that asks for none only 32 MiB. */
export const DEFAULT_MEM_MIB = 128;

/** What the task of this instance needs. Without an instance, that of every instance that has no override. */
export function taskSpecOf(spec: JobSpec, instance?: number): TaskSpec {
  const override = overrideOf(spec, instance);
  return taskOf(override ? withSortedResources(mergeFields(spec, override)) : spec);
}

/** As `taskSpecOf`, without `env`, `launchEnv` and `labels`, whose size therefore costs nothing. */
export function taskOutlineOf(spec: JobSpec, instance?: number): TaskSpec {
  return taskOf(mergeOutline(spec, overrideOf(spec, instance) ?? {}));
}

/** The rules of a valid job leave no merged task incomplete. */
export function taskOf(fields: JobOverride): TaskSpec {
  return withoutUndefined({
    resources: resourcesOf(fields.resources ?? {}),
    revocable: fields.revocable || undefined,
    command: fields.command,
    args: unlessEmpty(fields.args),
    user: fields.user,
    uris: unlessEmpty(fields.uris)?.map((uri) => (typeof uri === 'string' ? { uri } : uri)),
    env: unlessEmpty(fields.env),
    launchEnv: unlessEmpty(fields.launchEnv),
    labels: unlessEmpty(fields.labels),
    ports: unlessEmpty(fields.ports)?.map(portOf),
    container: fields.container && containerOf(fields.container, fields.user),
    executor: fields.executor && executorOf(fields.executor),
    healthCheck: fields.healthCheck ? healthCheckOf(fields.healthCheck as JobHealthCheck) : undefined,
    killGracePeriodMs: waitMs(fields.killGracePeriod),
    timeLimitMs: optionalMs(fields.timeLimit),
  });
}

/** So that an instance's JSON does not depend on which of its resources came from the job. */
function withSortedResources(fields: JobOverride): JobOverride {
  return { ...fields, resources: sortedByKey(fields.resources ?? {}) };
}

function resourcesOf(given: JobSpec['resources']): TaskSpec['resources'] {
  return Object.fromEntries(
    Object.entries({ cpus: 0, mem: DEFAULT_MEM_MIB, ...given }).filter(([, amount]) => amount > 0),
  );
}

function optionalMs(duration: Duration | undefined): number | undefined {
  return duration === undefined ? undefined : durationMs(duration);
}

/** To the builder, 0 means the default. */
function waitMs(duration: Duration | undefined): WaitMs | undefined {
  const ms = optionalMs(duration);
  return ms === 0 ? 'none' : ms;
}

/** Keys are sorted, and `useImageUser` stays out where it has no effect, so that equal tasks have equal JSON. */
function containerOf({ useImageUser, ...given }: ContainerSpec, user: string | undefined): ContainerSpec {
  const container = sortedByKey(given);
  return useImageUser && dockerUserOf({ user, container }) !== undefined ? { ...container, useImageUser } : container;
}

/** The service port stays out, so that changing it restarts nothing. */
function portOf({ servicePort, env, ...port }: JobPort): PortSpec {
  return env === undefined ? port : { ...port, env: [env].flat() };
}

function executorOf({ type, name, data, dataBase64 }: JobExecutor): ExecutorSpec {
  const encoded = data === undefined ? dataBase64 : Buffer.from(data).toString('base64');
  return withoutUndefined({ type, name, dataBase64: encoded });
}

function healthCheckOf(check: JobHealthCheck): HealthCheckSpec {
  return withoutUndefined({
    ...probeOf(check),
    delayMs: waitMs(check.delay),
    intervalMs: optionalMs(check.interval),
    timeoutMs: optionalMs(check.timeout),
    gracePeriodMs: waitMs(check.gracePeriod),
    maxFailures: check.maxFailures === 'never' ? NEVER_KILL : check.maxFailures,
  });
}

function probeOf({ http, tcp, command = '', shareEnv }: JobHealthCheck): HealthProbe {
  if (http) return { type: 'http', port: http.port, path: http.path, scheme: http.scheme };
  return tcp ? { type: 'tcp', ...tcp } : { type: 'command', command, shareEnv };
}
