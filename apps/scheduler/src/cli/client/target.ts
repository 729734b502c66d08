// Which schedulers a command talks to, and with what token, as its flags, the variables and a context say.
import { EXIT, UserError } from '../../common/errors.js';
import { readFileOf } from '../../common/read-file.js';
import { parseClientToken } from '../../common/token-text.js';
import { SETTINGS } from '../../server/settings/table.js';
import { contextNamed, defaultContextName, readContexts, variable, type Context } from './contexts.js';

export interface TargetFlags {
  readonly url?: string | undefined;
  readonly tokenFile?: string | undefined;
  readonly ca?: string | undefined;
  readonly context?: string | undefined;
}

export interface Target {
  /** Each is an origin and any prefix of a proxy, with no slash at the end. */
  readonly addresses: readonly [string, ...string[]];
  /** Nobody has named an address, so there may well be no scheduler. */
  readonly isDefault: boolean;
  readonly token: string | undefined;
  /** In PEM. */
  readonly ca: string | undefined;
}

export async function targetOf(flags: TargetFlags): Promise<Target> {
  const chosen = await choose(flags);
  const [tokenFile, caFile] = [flags.tokenFile ?? chosen.tokenFile, flags.ca ?? chosen.ca];
  const addresses = parseAddresses(chosen.url ?? String(SETTINGS.listen.default), caFile !== undefined);
  const text = tokenFile === undefined ? chosen.token : await readFileOf('--token-file', tokenFile);
  const token = text === undefined ? undefined : parseClientToken(text, tokenFile ?? 'PACELINE_TOKEN');
  const ca = caFile === undefined ? undefined : await readAuthority(caFile);
  // PACELINE_CA may be set for another scheduler, but a flag or a context says that this one speaks TLS.
  if (token !== undefined && caFile !== undefined && caFile !== variable('PACELINE_CA')) expectTls(addresses);
  return { addresses, isDefault: chosen.url === undefined, token, ca };
}

export async function readAuthority(file: string): Promise<string> {
  // Imported on use, since it loads TLS.
  const { readCertificates } = await import('../../server/settings/certificates.js');
  return readCertificates(['--ca', file]);
}

/** An address without a scheme is https if there is an authority, even one that only PACELINE_CA names. */
export function addressesOf({ url, ca }: Pick<Context, 'url' | 'ca'>): Target['addresses'] {
  return parseAddresses(url, (ca ?? variable('PACELINE_CA')) !== undefined);
}

function parseAddresses(list: string, hasAuthority: boolean): Target['addresses'] {
  const [first = '', ...others] = list.split(',').filter((part) => part.trim() !== '');
  // Before any part is taken for an address, since a password may hold a comma.
  if (list.includes('@')) throw badAddress();
  const parse = (part: string): string => {
    const url = URL.parse(part.includes('://') ? part : `${hasAuthority ? 'https' : 'http'}://${part.trim()}`);
    if (url === null || !/^https?:$/.test(url.protocol)) throw badAddress();
    return url.origin + url.pathname.replace(/\/+$/, '');
  };
  const addresses = [parse(first), ...others.map(parse)] as const;
  if (new Set(addresses.map((address) => new URL(address).protocol)).size === 1) return addresses;
  throw new UserError('Some of the addresses are https and some are http. Write the same scheme for each.', EXIT.usage);
}

export function expectTls([address]: Target['addresses']): void {
  if (address.startsWith('https:')) return;
  const message = `--ca is for TLS, but the token would go to ${address} without it. Write https://, or leave --ca out.`;
  throw new UserError(message, EXIT.usage);
}

/** The text is not repeated, since it may hold a password. */
function badAddress(): UserError {
  return new UserError(
    '--url or PACELINE_URL must be an http or https URL without a user name, such as http://127.0.0.1:8470, ' +
      'or several with commas between.',
    EXIT.usage,
  );
}

type Choice = Partial<Record<'url' | 'tokenFile' | 'token' | 'ca', string | undefined>>;

/** A token goes only to the addresses that it came with, unless a flag says otherwise. */
async function choose(flags: TargetFlags): Promise<Choice> {
  const variables = { url: variable('PACELINE_URL'), token: variable('PACELINE_TOKEN'), ca: variable('PACELINE_CA') };
  if (flags.context !== undefined) {
    const context = contextNamed(await readContexts(), flags.context);
    return { ...(variables.url === undefined && variables), ...context, url: flags.url ?? context.url };
  }

  const url = flags.url ?? variables.url;
  const context = await defaultContext(flags.url === undefined && variable('PACELINE_CONTEXT') !== undefined, url);
  if (url === undefined) return { ...variables, ...context };
  if (context && covers(context, url)) {
    const tokenFile = variables.token === undefined ? context.tokenFile : undefined;
    return { url, token: variables.token, tokenFile, ca: context.ca ?? variables.ca };
  }
  if (flags.url === undefined && variable('PACELINE_CONTEXT') !== undefined) {
    const message = 'PACELINE_URL is not an address of PACELINE_CONTEXT. Unset one, or choose with --url or --context.';
    throw new UserError(message, EXIT.usage);
  }
  return { ...variables, url };
}

/** A command that has an address of its own does not fail for a context that it was never told to use. */
async function defaultContext(isAskedFor: boolean, url: string | undefined): Promise<Context | undefined> {
  try {
    const all = await readContexts();
    const name = defaultContextName(all);
    return name === undefined ? undefined : contextNamed(all, name);
  } catch (error) {
    if (isAskedFor || url === undefined) throw error;
    return undefined;
  }
}

function covers(context: Context, url: string): boolean {
  const own = addressesOf(context);
  return addressesOf({ ...context, url }).every((address) => own.includes(address));
}
