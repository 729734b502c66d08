// Tokens, keys and certificates, from the files and variables that the settings name.
import { BlockList, isIPv6 } from 'node:net';
import { createSecureContext } from 'node:tls';
import { X509Certificate } from 'node:crypto';
import type { ConnectionOptions } from '@paceline/mesos';
import { parseTokens, type Token } from '../../api/tokens.js';
import { messageOf, UserError } from '../../errors.js';
import { readText } from './read-text.js';
import type { Settings } from './table.js';

export interface ApiSecrets {
  readonly tokens: readonly Token[];
  readonly tls: { readonly cert: string; readonly key: string } | undefined;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export async function loadApiSecrets(settings: Settings, env: NodeJS.ProcessEnv): Promise<ApiSecrets> {
  const tokens = await loadTokens(settings, env);
  const { host } = settings.listen;
  const isLoopback = host.toLowerCase() === 'localhost' || LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
  if (tokens.length === 0 && !isLoopback && !settings.allowAnonymous) {
    throw new UserError(
      `Anyone who can reach ${host} could run commands on the cluster. ` +
        'Give tokens with --tokens-file or PACELINE_TOKENS, or accept that with --allow-anonymous.',
    );
  }
  return { tokens, tls: await loadTls(settings) };
}

async function loadTokens({ tokensFile }: Settings, { PACELINE_TOKENS }: NodeJS.ProcessEnv): Promise<Token[]> {
  if (tokensFile === undefined) return PACELINE_TOKENS ? parseTokens(PACELINE_TOKENS, 'PACELINE_TOKENS') : [];
  if (PACELINE_TOKENS) throw new UserError('Both --tokens-file and PACELINE_TOKENS give tokens. Keep one.');
  return parseTokens(await readText('--tokens-file', tokensFile), tokensFile);
}

async function loadTls({ tlsCert, tlsKey }: Settings): Promise<ApiSecrets['tls']> {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw new UserError('TLS needs both --tls-cert and --tls-key.');
  const tls = { cert: await readText('--tls-cert', tlsCert), key: await readText('--tls-key', tlsKey) };
  try {
    // An empty text would count as absent.
    createSecureContext({ cert: tls.cert || ' ', key: tls.key || ' ' });
  } catch (error) {
    throw new UserError(`${tlsCert} and ${tlsKey} must be a PEM certificate and its own key: ${messageOf(error)}`);
  }
  return tls;
}

export async function loadMasterSecrets(settings: Settings, env: NodeJS.ProcessEnv): Promise<ConnectionOptions> {
  const ca = settings.masterCa === undefined ? undefined : await loadCa(settings.masterCa);
  const { principal, masterSecretFile: file } = settings;
  const secret =
    file === undefined ? env.PACELINE_MASTER_SECRET : (await readText('--master-secret-file', file)).trim();
  if (!secret && file === undefined) return { ca };
  if (!secret || /[\r\n]/.test(secret)) {
    throw new UserError(`${file ?? 'PACELINE_MASTER_SECRET'} must hold the secret alone, on one line.`);
  }
  if (principal === undefined) throw new UserError("A secret for Mesos needs its owner's name. Give --principal.");
  return { ca, credentials: { principal, secret } };
}

/** Node's TLS would pass over a file with no certificate in it, and then trust nobody. */
async function loadCa(file: string): Promise<string> {
  const pem = await readText('--master-ca', file);
  try {
    new X509Certificate(pem);
  } catch {
    throw new UserError(`${file}, the file of --master-ca, holds no PEM certificate.`);
  }
  return pem;
}
