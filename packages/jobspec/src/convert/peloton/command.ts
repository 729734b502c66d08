import { posix } from 'node:path';
import type { ContainerSpec, UriSpec } from '@paceline/taskbuilder';
import type { TaskFields } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { quoted } from '../../problems.js';
import type { Fields } from '../fields.js';

type Command = Pick<TaskFields, 'command' | 'args' | 'user' | 'uris' | 'env'>;

/** From Mesos' CommandInfo. */
export function convertCommand(info: Fields, container: ContainerSpec | undefined): Command {
  return {
    ...commandLine(info, info.flag('shell') ?? true, container),
    user: info.text('user'),
    uris: unlessEmpty(info.maps('uris').map((uri) => convertUri(uri, undefined))),
    env: convertVariables(info.map('environment').maps('variables')),
  };
}

/** A pod's container has either a CommandInfo, which wins, or the same in fields of its own. */
export function convertEntrypoint(main: Fields, mesos: Fields, container: ContainerSpec | undefined): Command {
  const isShell = mesos.flag('shell') ?? false;
  if (main.has('command')) {
    const reason = 'Peloton uses "command" when both are given';
    for (const key of ['entrypoint', 'environment']) main.leaveOut(key, reason);
    mesos.leaveOut('uris', reason);
    return convertCommand(main.map('command'), container);
  }
  return {
    ...commandLine(main.map('entrypoint'), isShell, container),
    uris: unlessEmpty(mesos.maps('uris').map((uri) => convertUri(uri, false))),
    env: convertVariables(main.maps('environment')),
  };
}

/** `key` is the field that becomes the `value` of Mesos' CommandInfo. */
export function commandLine(
  info: Fields,
  isShell: boolean,
  container: ContainerSpec | undefined,
  key = 'value',
): Command {
  const [value, words] = [info.text(key), info.texts('arguments')];
  if (value === undefined) return { args: unlessEmpty(words) };
  if (isShell) {
    info.leaveOut('arguments', 'Mesos ignores them with a shell');
    return { command: value };
  }
  // Docker gets them all as arguments for the image's entry point, and runs the first if there is none.
  if (container?.type === 'docker') return { args: [value, ...words] };
  // Outside Docker, Mesos takes the first argument as the program's own name.
  const [first] = words;
  if (first === undefined) return { command: [value] };
  // A program such as busybox acts on that name, and a job cannot set it.
  if (posix.basename(first) !== posix.basename(value)) {
    const reason = 'Mesos takes the first as the name that the program runs under, which here must be its own';
    info.unsupported('arguments', `${reason}. Start the list with ${quoted(posix.basename(value))}`);
  }
  return { command: [value, ...words.slice(1)] };
}

function convertUri(uri: Fields, extractsByDefault: boolean | undefined): UriSpec {
  return {
    uri: uri.text('value') ?? '',
    executable: uri.flag('executable') || undefined,
    extract: uri.flag('extract') ?? extractsByDefault,
    cache: uri.flag('cache') || undefined,
    outputFile: uri.text('outputFile'),
  };
}

function convertVariables(variables: readonly Fields[]): Record<string, string> | undefined {
  const entries = variables.flatMap((variable): [string, string][] => {
    const entry: [string, string] = [variable.text('name') ?? '', variable.text('value') ?? ''];
    variable.skip('type');
    variable.refuse('secret', 'secrets are not supported');
    return variable.uses('secret') ? [] : [entry];
  });
  return unlessEmpty(Object.fromEntries(entries));
}
