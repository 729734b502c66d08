// The flags that every client command shares.
import { Client } from '@paceline/api';
import { nodeTransport, type Connection, type NodeClient } from '@paceline/api/node';
import { Option, type Command, type CommandOptions } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { findOwnerToken } from '../../common/owner-token.js';
import { readFileOf } from '../../common/read-file.js';
import { SETTINGS } from '../../server/settings/table.js';

export interface ClientOptions {
  readonly url: string;
  readonly tokenFile?: string;
  readonly ca?: string;
  readonly json?: boolean;
}

const GROUP = 'Connection:';

/** Adds a subcommand that talks to a scheduler. */
export function clientCommand(parent: Command, usage: string, description: string, options?: CommandOptions): Command {
  return parent
    .command(usage, options)
    .description(description)
    .option('--json', 'print JSON')
    .addOption(
      new Option('--url <url>', 'any of the schedulers; with --ca, https is assumed')
        .env('PACELINE_URL')
        .default(SETTINGS.listen.default)
        .helpGroup(GROUP),
    )
    .addOption(
      new Option('--token-file <file>', 'a file that holds the API token, in place of PACELINE_TOKEN').helpGroup(GROUP),
    )
    .addOption(
      new Option('--ca <file>', 'the PEM certificate of a private authority').env('PACELINE_CA').helpGroup(GROUP),
    );
}

/** The flags' files are read at the first request. */
export function connect(options: ClientOptions): NodeClient {
  let connection: Connection | undefined;
  return new Client(async (request) => nodeTransport((connection ??= await connectionOf(options)))(request));
}

async function connectionOf({ url, tokenFile, ca }: ClientOptions): Promise<Connection> {
  const connection = {
    url: parseUrl(url, ca === undefined ? 'http' : 'https'),
    token: await readToken(tokenFile),
    findToken: findOwnerToken,
    ca: ca === undefined ? undefined : await readFileOf('--ca', ca),
  };
  // PACELINE_CA may be set for another scheduler, but the flag says that this one is expected to speak TLS.
  const hasCaFlag = ca !== undefined && ca !== process.env.PACELINE_CA;
  if (hasCaFlag && connection.token !== undefined && connection.url.protocol === 'http:') {
    const message = `--ca is for TLS, but the token would go to ${connection.url.origin} without it. Write https://, or leave --ca out.`;
    throw new UserError(message, EXIT.usage);
  }
  return connection;
}

function parseUrl(text: string, defaultScheme: 'http' | 'https'): URL {
  const url = URL.parse(text.includes('://') ? text : `${defaultScheme}://${text}`);
  if (url !== null && /^https?:$/.test(url.protocol) && url.username + url.password === '') return url;
  // The text is not repeated, since it may hold a password.
  throw new UserError(
    '--url or PACELINE_URL must be an http or https URL without a user name, such as http://127.0.0.1:8470.',
    EXIT.usage,
  );
}

async function readToken(file: string | undefined): Promise<string | undefined> {
  const token = (file === undefined ? process.env.PACELINE_TOKEN : await readFileOf('--token-file', file))?.trim();
  if (file === undefined && !token) return undefined;
  if (/^[!-~]+$/.test(token ?? '')) return token;
  throw new UserError(`${file ?? 'PACELINE_TOKEN'} must hold one token and nothing else: ASCII, with no spaces.`);
}
