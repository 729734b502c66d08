import type { ContainerSpec } from '@paceline/taskbuilder';
import type { HealthCheckOverride, JobExecutor, JobOverride, JobSpec } from './job-spec.js';
import { HIDDEN, redactQuery, redactUri, redactUrisIn } from './redact-uri.js';

/** The same job, without the values in which secrets are usually kept. Labels and most of a command stay. */
export function redactJob(spec: JobSpec): JobSpec {
  return { ...redactTask(spec), ...(spec.overrides && { overrides: mapValues(spec.overrides, redactTask) }) };
}

function redactTask<Fields extends JobOverride>(fields: Fields): Fields {
  const { command, args, env, uris, container, executor, healthCheck } = fields;
  return {
    ...fields,
    ...(command && { command: typeof command === 'string' ? redactUrisIn(command) : command.map(redactUrisIn) }),
    ...(args && { args: args.map(redactUrisIn) }),
    ...(env && { env: mapValues(env, () => HIDDEN) }),
    ...(uris && {
      uris: uris.map((at) => (typeof at === 'string' ? redactUri(at) : { ...at, uri: redactUri(at.uri) })),
    }),
    ...(container && { container: redactContainer(container) }),
    ...(executor && { executor: redactExecutor(executor) }),
    ...(healthCheck && { healthCheck: redactCheck(healthCheck) }),
  };
}

function redactCheck(check: HealthCheckOverride): HealthCheckOverride {
  const { http, command } = check;
  return {
    ...check,
    ...(http?.path && { http: { ...http, path: redactQuery(http.path) } }),
    ...(command && { command: redactUrisIn(command) }),
  };
}

function redactContainer(container: ContainerSpec): ContainerSpec {
  const parameters = container.parameters?.map(({ key }) => ({ key, value: HIDDEN }));
  return parameters ? { ...container, parameters } : container;
}

function redactExecutor(executor: JobExecutor): JobExecutor {
  return {
    ...executor,
    ...(executor.data !== undefined && { data: HIDDEN }),
    ...(executor.dataBase64 !== undefined && { dataBase64: HIDDEN }),
  };
}

function mapValues<Value>(
  map: Readonly<Record<string, Value>>,
  change: (value: Value) => Value,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));
}
