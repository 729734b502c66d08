// Tokens, keys and certificates, from the files and variables that the settings name.
import type { Keyring } from '@paceline/engine';
import { isLoopback, type ConnectionOptions } from '@paceline/mesos';
import { parseTokens, type Token } from '../api/tokens.js';
import { UserError } from '../../common/errors.js';
import { readFileOf } from '../../common/read-file.js';
import { insideQuotes, linesOf } from '../../common/saved-text.js';
import { readCertificates, readKeyPair, type KeyPair } from './certificates.js';
import { loadKeyring } from './secret-keys.js';
import { flagOf, type Settings } from './table.js';

/** Each has settings of the same form, such as `masterCa` and `agentCa`. */
export const PEERS = ['master', 'agent'] as const;
export type Peer = (typeof PEERS)[number];

export type PeerSecrets = Readonly<Record<Peer, ConnectionOptions>>;

export interface ApiSecrets {
  readonly tokens: readonly Token[];
  readonly tls: KeyPair | undefined;
  readonly keyring: Keyring;
}

export async function loadApiSecrets(settings: Settings, env: NodeJS.ProcessEnv): Promise<ApiSecrets> {
  const tokens = await loadTokens(settings, env);
  checkExposure(settings, tokens);
  return { tokens, tls: await loadKeyPair(settings, 'tls'), keyring: await loadKeyring(settings, env) };
}

export function checkExposure(settings: Settings, tokens: readonly Token[]): void {
  const { listen, advertiseUrl, allowAnonymous } = settings;
  // An advertised address on another host is a proxy's, and all its callers look like the proxy's user.
  const hosts = [listen.host, ...(advertiseUrl === undefined ? [] : [new URL(advertiseUrl).hostname])];
  const exposed = hosts.find((host) => !isLoopback(host));
  if (tokens.length === 0 && exposed !== undefined && !allowAnonymous) {
    throw new UserError(
      `Anyone who can reach ${exposed} could run commands on the cluster. ` +
        'Give tokens with --tokens-file or PACELINE_TOKENS, or accept that with --allow-anonymous.',
    );
  }
}

export async function loadTokens({ tokensFile }: Settings, { PACELINE_TOKENS }: NodeJS.ProcessEnv): Promise<Token[]> {
  if (tokensFile === undefined) return PACELINE_TOKENS ? parseTokens(PACELINE_TOKENS, 'PACELINE_TOKENS') : [];
  if (PACELINE_TOKENS) throw new UserError('Both --tokens-file and PACELINE_TOKENS give tokens. Keep one.');
  return parseTokens(await readFileOf('--tokens-file', tokensFile), tokensFile);
}

export async function loadKeyPair(settings: Settings, prefix: 'tls' | Peer): Promise<KeyPair | undefined> {
  const [certName, keyName] = [`${prefix}Cert`, `${prefix}Key`] as const;
  const [certFile, keyFile] = [settings[certName], settings[keyName]];
  const [certFlag, keyFlag] = [flagOf(certName), flagOf(keyName)];
  if (certFile === undefined && keyFile === undefined) return undefined;
  if (certFile === undefined || keyFile === undefined)
    throw new UserError(`TLS needs both ${certFlag} and ${keyFlag}.`);
  return readKeyPair([certFlag, certFile], [keyFlag, keyFile]);
}

export async function loadPeerSecrets(
  peer: Peer,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<ConnectionOptions> {
  const caFile = settings[`${peer}Ca`];
  const ca = caFile === undefined ? undefined : await readCertificates([flagOf(`${peer}Ca`), caFile]);
  const clientCertificate = await loadKeyPair(settings, peer);
  const secret = await loadSecret(peer, settings, env);
  const agentPrincipal = peer === 'agent' ? settings.agentPrincipal : undefined;
  if (secret === undefined) {
    if (agentPrincipal === undefined) return { ca, clientCertificate };
    throw new UserError('--agent-principal needs its secret. Give --agent-secret-file or PACELINE_AGENT_SECRET.');
  }
  const principal = agentPrincipal ?? settings.principal;
  if (principal !== undefined) return { ca, clientCertificate, credentials: { principal, secret } };
  const flag = peer === 'agent' ? '--agent-principal' : '--principal';
  throw new UserError(`A secret for Mesos ${peer}s needs its owner's name. Give ${flag}.`);
}

export const secretVariableOf = (peer: Peer): string => `PACELINE_${peer.toUpperCase()}_SECRET`;

async function loadSecret(peer: Peer, settings: Settings, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const [file, variable] = [settings[`${peer}SecretFile`], secretVariableOf(peer)];
  if (file === undefined) {
    const secret = env[variable] || undefined;
    if (/[\r\n]/.test(secret ?? '')) throw new UserError(`${variable} must hold the secret alone, on one line.`);
    return secret;
  }
  const lines = linesOf(await readFileOf(flagOf(`${peer}SecretFile`), file), file);
  const secret = lines.join('\n').trim();
  if (secret === '' || secret.includes('\n')) {
    throw new UserError(`${file} must hold the secret alone, on one line, with no comment.`);
  }
  if (secret.includes('\ufffd')) throw new UserError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const extra = extraIn(secret, (peer === 'agent' ? settings.agentPrincipal : undefined) ?? settings.principal);
  if (extra === undefined) return secret;
  throw new UserError(
    `${file} must hold the secret alone, but seems to have ${extra} too. ` +
      `If that is part of the secret, give the secret in ${variable}.`,
  );
}

/** A secret may hold any character, so none of these can simply be dropped. Mesos would only say that it is wrong. */
function extraIn(secret: string, principal: string | undefined): string | undefined {
  if (insideQuotes(secret) !== undefined) return 'quotes';
  if (/\s#/.test(secret)) return 'a comment';
  if (/^(export\s+)?PACELINE_\w+\s*=/.test(secret)) return "a variable's name";
  const isCredential = /^(\S+)\s/.exec(secret)?.[1] === (principal ?? '') || /^\{.*"secret"/.test(secret);
  return isCredential ? "the principal's name" : undefined;
}
