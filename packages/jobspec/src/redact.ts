import type { ContainerSpec } from '@paceline/taskbuilder';
import type { JobExecutor, JobOverride, JobSpec } from './job-spec.js';

const HIDDEN = '[hidden]';

/** The same job, without the values in which secrets are usually kept. Commands and labels stay as they are. */
export function redactJob(spec: JobSpec): JobSpec {
  return { ...redactTask(spec), ...(spec.overrides && { overrides: mapValues(spec.overrides, redactTask) }) };
}

function redactTask<Fields extends JobOverride>(fields: Fields): Fields {
  const { env, uris, container, executor } = fields;
  return {
    ...fields,
    ...(env && { env: mapValues(env, () => HIDDEN) }),
    ...(uris && {
      uris: uris.map((at) => (typeof at === 'string' ? redactUri(at) : { ...at, uri: redactUri(at.uri) })),
    }),
    ...(container && { container: redactContainer(container) }),
    ...(executor && { executor: redactExecutor(executor) }),
  };
}

/** A password goes before the host, and a signature or token in the query. */
function redactUri(uri: string): string {
  return uri.replace(/\?.*/s, `?${HIDDEN}`).replace(/^([^/]*\/\/).*@/s, `$1${HIDDEN}@`);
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
