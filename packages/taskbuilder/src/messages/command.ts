import type { v1 } from '@paceline/mesos/codec';
import { dockerEntrypointOf } from '../docker-options.js';
import type { LaunchValue } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import type { Draft, Text } from '../wire/writer.js';
import { secretVariablesOf, type Variable } from './secrets.js';
import { shellTextOf } from './shell.js';

export function commandOf(task: TaskSource): Draft<v1.CommandInfo.$Properties> {
  const { command, args, user, uris, container } = task.spec;
  const words = typeof command === 'string' ? undefined : command;
  // Without a value, the entry point runs: the image's own, or the one among the container's parameters.
  const program = dockerEntrypointOf(task.spec) ? undefined : words?.[0];
  // The Docker containerizer puts the value before the arguments; elsewhere they are the whole argv.
  const argv = container?.type === 'docker' ? words?.slice(1) : words;
  return {
    uris: uris?.map(({ uri, executable, extract, cache, outputFile }) => ({
      value: uri,
      executable,
      extract,
      cache,
      output_file: outputFile || undefined,
    })),
    environment: { variables: variablesOf(task) },
    user: user || task.naming.defaultUser || undefined,
    shell: typeof command === 'string',
    value: typeof command === 'string' ? shellTextOf(command, task.spec, task.member !== undefined) : program,
    arguments: typeof command === 'string' ? undefined : (argv ?? args),
  };
}

/** Of two variables with one name Mesos keeps the last, so a job's own cannot hide the identity or a port. */
export function variablesOf(task: TaskSource): Variable[] {
  const { spec, job, naming, values } = task;
  // A shell cannot read a variable with a dot or a hyphen in its name.
  const prefix = naming.labelPrefix.toUpperCase().replace(/\W/g, '_');
  const variables = secretVariablesOf(task);
  for (const [name, value] of Object.entries(spec.env ?? {})) variables.push({ name, value });
  for (const [name, value] of Object.entries(spec.launchEnv ?? {})) {
    variables.push({ name, value: launchText(value, task) });
  }
  variables.push(
    { name: `${prefix}_JOB_ID`, value: job },
    { name: `${prefix}_INSTANCE_ID`, value: values.instance },
    { name: `${prefix}_TASK_ID`, value: [job, '-', values.instance] },
  );
  spec.ports?.forEach(({ env }, index) => {
    for (const name of env ?? []) variables.push({ name, value: values.port(index).text });
  });
  return variables;
}

function launchText(value: LaunchValue, { spec, taskId, values }: TaskSource): Text {
  if (value === 'taskId') return taskId;
  if (value !== 'ports') return values[value];
  return (spec.ports ?? []).flatMap((_, index) => [',', values.port(index).text]).slice(1);
}
