// The flags that every client command shares.
import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '@paceline/mesos/errors';
import { Option, type Command, type CommandOptions } from 'commander';
import { CommandError, UserError } from '../common/errors.js';
import { ApiClient } from './api-client.js';
import { EXIT } from '../common/exit-codes.js';

export interface ClientOptions {
  readonly url: string;
  readonly tokenFile?: string;
  readonly ca?: string;
  readonly json?: boolean;
}

const GROUP = 'Connection:';

/** Adds a subcommand that talks to a scheduler. */
export function clientCommand(parent: Command, nameAndArguments: string, options?: CommandOptions): Command {
  return parent
    .command(nameAndArguments, options)
    .option('--json', 'print JSON')
    .addOption(
      new Option('--url <url>', 'any of the schedulers; with --ca, https is assumed')
        .env('PACELINE_URL')
        .default('127.0.0.1:8470')
        .helpGroup(GROUP),
    )
    .addOption(
      new Option('--token-file <file>', 'a file that holds the API token, in place of PACELINE_TOKEN').helpGroup(GROUP),
    )
    .addOption(
      new Option('--ca <file>', 'the PEM certificate of a private authority').env('PACELINE_CA').helpGroup(GROUP),
    );
}

export function connect({ url, tokenFile, ca }: ClientOptions): ApiClient {
  const connection = {
    url: parseUrl(url, ca === undefined ? 'http' : 'https'),
    token: readToken(tokenFile),
    ca: ca === undefined ? undefined : readFlagFile('--ca', ca),
  };
  // PACELINE_CA may be set for another scheduler, but the flag says that this one is expected to speak TLS.
  const hasCaFlag = ca !== undefined && ca !== process.env.PACELINE_CA;
  if (hasCaFlag && connection.token !== undefined && connection.url.protocol === 'http:') {
    const message = `--ca is for TLS, but the token would go to ${connection.url.origin} without it. Write https://, or leave --ca out.`;
    throw new CommandError('bad-url', message, EXIT.usage);
  }
  return new ApiClient(connection);
}

function parseUrl(text: string, defaultScheme: 'http' | 'https'): URL {
  const url = URL.parse(text.includes('://') ? text : `${defaultScheme}://${text}`);
  if (url !== null && /^https?:$/.test(url.protocol) && url.username + url.password === '') return url;
  // The text is not repeated, since it may hold a password.
  throw new CommandError(
    'bad-url',
    '--url or PACELINE_URL must be an http or https URL without a user name, such as http://127.0.0.1:8470.',
    EXIT.usage,
  );
}

function readToken(file: string | undefined): string | undefined {
  const token = (file === undefined ? process.env.PACELINE_TOKEN : readFlagFile('--token-file', file))?.trim();
  if (file === undefined && !token) return undefined;
  if (/^[!-~]+$/.test(token ?? '')) return token;
  throw new UserError(`${file ?? 'PACELINE_TOKEN'} must hold one token and nothing else: ASCII, with no spaces.`);
}

function readFlagFile(flag: string, file: string): string {
  try {
    return legacyHookDecode(readFileSync(file));
  } catch (error) {
    throw new UserError(`Cannot read the file of ${flag}: ${messageOf(error)}`);
  }
}
