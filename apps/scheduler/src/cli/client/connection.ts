// The flags that every client command shares.
import { Client } from '@paceline/api';
import type { NodeClient } from '@paceline/api/node';
import { Option, type Command, type CommandOptions } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { parseDurationMs } from '../../common/flags.js';
import { SETTINGS } from '../../server/settings/table.js';
import { FailoverClient } from './failover.js';
import { clientAt, Schedulers } from './schedulers.js';
import { targetOf, type TargetFlags } from './target.js';

export interface ClientOptions extends TargetFlags {
  readonly retryFor?: number;
  readonly json?: boolean;
}

const RETRY_FOR_SECONDS = 30;

/** Adds a subcommand that talks to a scheduler. */
export function clientCommand(parent: Command, usage: string, description: string, options?: CommandOptions): Command {
  const command = parent.command(usage, options).description(description).option('--json', 'print JSON');
  const flags = [
    new Option(
      '--url <urls>',
      'any of the schedulers, or several with commas between; with --ca, https is assumed ' +
        `(default: ${SETTINGS.listen.default}, env: PACELINE_URL)`,
    ),
    new Option('--token-file <file>', 'a file that holds the API token, in place of PACELINE_TOKEN'),
    new Option('--ca <file>', 'the PEM certificate of a private authority (env: PACELINE_CA)'),
    new Option('--context <name>', 'take those three from this context (env: PACELINE_CONTEXT)'),
    new Option(
      '--retry-for <duration>',
      `keep trying for this long while no leader answers (default: ${RETRY_FOR_SECONDS}s)`,
    )
      .argParser(parseDurationMs)
      .env('PACELINE_RETRY_FOR'),
  ];
  for (const flag of flags) command.addOption(flag.helpGroup('Connection:'));
  return command;
}

/** Every request outlasts a change of leader. The flags' files are read at the first one. */
export function connect(options: ClientOptions): FailoverClient {
  let schedulers: Promise<Schedulers> | undefined;
  return new FailoverClient(
    () => (schedulers ??= targetOf(options).then((target) => new Schedulers(target))),
    options.retryFor ?? RETRY_FOR_SECONDS * 1000,
  );
}

/** For a request that is meant for one process. It is sent once, and nowhere else. */
export function connectToOne(options: ClientOptions): NodeClient {
  return new Client(async (request) => {
    const target = await targetOf(options);
    const [address, ...others] = target.addresses;
    if (others.length === 0) return clientAt(target, address).transport(request);
    throw new UserError(
      `This is for one scheduler. Choose with --url among ${target.addresses.join(', ')}.`,
      EXIT.usage,
    );
  });
}
