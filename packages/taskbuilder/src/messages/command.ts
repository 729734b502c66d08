import { dockerEntrypointOf } from '../docker-options.js';
import type { LaunchValue } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import { CommandInfo, ONLY, Uri } from '../wire/fields.js';
import type { Text, Writer } from '../wire/writer.js';
import { writePair, writePairs } from './common.js';
import { shellTextOf } from './shell.js';

const JOB_ID = '_JOB_ID';
const INSTANCE_ID = '_INSTANCE_ID';
const TASK_ID = '_TASK_ID';

export function writeCommand(out: Writer, field: number, task: TaskSource): void {
  const { command, args, user, uris, container } = task.spec;
  const message = out.openLong(field);
  for (const { uri, executable, extract, cache, outputFile } of uris ?? []) {
    const entry = out.open(CommandInfo.uris);
    out.text(Uri.value, uri);
    out.bool(Uri.executable, executable);
    out.bool(Uri.extract, extract);
    out.bool(Uri.cache, cache);
    if (outputFile) out.text(Uri.output_file, outputFile);
    out.close(entry);
  }
  writeEnvironment(out, task);
  const runAs = user || task.naming.defaultUser;
  if (runAs) out.text(CommandInfo.user, runAs);
  out.bool(CommandInfo.shell, typeof command === 'string');
  if (typeof command === 'string') {
    out.text(CommandInfo.value, shellTextOf(command, task.spec));
  } else {
    // Without a value, the entry point runs: the image's own, or the one among the container's parameters.
    if (command && !dockerEntrypointOf(task.spec)) out.text(CommandInfo.value, command[0] as string);
    // The Docker containerizer puts the value before the arguments; elsewhere they are the whole argv.
    const argv = container?.type === 'docker' ? command?.slice(1) : command;
    for (const argument of argv ?? args ?? []) out.text(CommandInfo.arguments, argument);
  }
  out.closeLong(message);
}

/** Of two variables with one name Mesos keeps the last, so a job's own cannot hide the identity or a port. */
function writeEnvironment(out: Writer, task: TaskSource): void {
  const { spec, job, values } = task;
  const prefix = variablePrefixOf(task.naming.labelPrefix);
  const environment = out.open(CommandInfo.environment);
  writePairs(out, spec.env);
  if (spec.launchEnv) {
    for (const [name, value] of Object.entries(spec.launchEnv)) writePair(out, ONLY, name, launchText(value, task));
  }
  writePair(out, ONLY, [prefix, JOB_ID], job);
  writePair(out, ONLY, [prefix, INSTANCE_ID], values.instance);
  writePair(out, ONLY, [prefix, TASK_ID], [job, '-', values.instance]);
  spec.ports?.forEach(({ env }, index) => {
    for (const name of env ?? []) writePair(out, ONLY, name, values.port(index).text);
  });
  out.close(environment);
}

/** Of every variable that `writeEnvironment` writes. */
export function variableNamesOf({ spec, naming }: TaskSource): string[] {
  const prefix = variablePrefixOf(naming.labelPrefix);
  const names = [
    ...Object.keys(spec.env ?? {}),
    ...Object.keys(spec.launchEnv ?? {}),
    ...[JOB_ID, INSTANCE_ID, TASK_ID].map((suffix) => prefix + suffix),
    ...(spec.ports ?? []).flatMap(({ env = [] }) => env),
  ];
  return [...new Set(names)];
}

/** A shell cannot read a variable with a dot or a hyphen in its name. */
function variablePrefixOf(labelPrefix: string): string {
  return labelPrefix.toUpperCase().replace(/\W/g, '_');
}

function launchText(value: LaunchValue, { spec, taskId, values }: TaskSource): Text {
  if (value === 'taskId') return taskId;
  if (value !== 'ports') return values[value];
  return (spec.ports ?? []).flatMap((_, index) => [',', values.port(index).text]).slice(1);
}
