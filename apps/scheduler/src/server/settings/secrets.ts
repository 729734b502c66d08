// Tokens, keys and certificates, from the files and variables that the settings name.
import { createSecureContext } from 'node:tls';
import { X509Certificate } from 'node:crypto';
import { isLoopback, type ConnectionOptions } from '@paceline/mesos';
import { messageOf } from '@paceline/mesos/errors';
import { parseTokens, type Token } from '../api/tokens.js';
import { UserError } from '../../common/errors.js';
import { readFileOf } from '../../common/read-file.js';
import { flagOf, type Settings } from './table.js';

/** Each has settings of the same form, such as `masterCa` and `agentCa`. */
type Peer = 'master' | 'agent';

interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface ApiSecrets {
  readonly tokens: readonly Token[];
  readonly tls: KeyPair | undefined;
}

export async function loadApiSecrets(settings: Settings, env: NodeJS.ProcessEnv): Promise<ApiSecrets> {
  const tokens = await loadTokens(settings, env);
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
  return { tokens, tls: await loadKeyPair(settings, 'tls') };
}

export async function loadTokens({ tokensFile }: Settings, { PACELINE_TOKENS }: NodeJS.ProcessEnv): Promise<Token[]> {
  if (tokensFile === undefined) return PACELINE_TOKENS ? parseTokens(PACELINE_TOKENS, 'PACELINE_TOKENS') : [];
  if (PACELINE_TOKENS) throw new UserError('Both --tokens-file and PACELINE_TOKENS give tokens. Keep one.');
  return parseTokens(await readFileOf('--tokens-file', tokensFile), tokensFile);
}

async function loadKeyPair(settings: Settings, prefix: 'tls' | Peer): Promise<KeyPair | undefined> {
  const [certName, keyName] = [`${prefix}Cert`, `${prefix}Key`] as const;
  const [certFile, keyFile] = [settings[certName], settings[keyName]];
  const [certFlag, keyFlag] = [flagOf(certName), flagOf(keyName)];
  if (certFile === undefined && keyFile === undefined) return undefined;
  if (certFile === undefined || keyFile === undefined)
    throw new UserError(`TLS needs both ${certFlag} and ${keyFlag}.`);
  const tls = { cert: await readFileOf(certFlag, certFile), key: await readFileOf(keyFlag, keyFile) };
  try {
    // An empty text would count as absent.
    createSecureContext({ cert: tls.cert || ' ', key: tls.key || ' ' });
  } catch (error) {
    throw new UserError(`${certFile} and ${keyFile} must be a PEM certificate and its own key: ${messageOf(error)}`);
  }
  return tls;
}

export async function loadPeerSecrets(
  peer: Peer,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<ConnectionOptions> {
  const ca = await loadCa(flagOf(`${peer}Ca`), settings[`${peer}Ca`]);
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

async function loadSecret(peer: Peer, settings: Settings, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const [file, variable] = [settings[`${peer}SecretFile`], `PACELINE_${peer.toUpperCase()}_SECRET`];
  const secret = file === undefined ? env[variable] : (await readFileOf(flagOf(`${peer}SecretFile`), file)).trim();
  if (!secret && file === undefined) return undefined;
  if (!secret || /[\r\n]/.test(secret))
    throw new UserError(`${file ?? variable} must hold the secret alone, on one line.`);
  return secret;
}

/** Node's TLS would pass over a file with no certificate in it, and then trust nobody. */
async function loadCa(flag: string, file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return undefined;
  const pem = await readFileOf(flag, file);
  try {
    new X509Certificate(pem);
  } catch {
    throw new UserError(`${file}, the file of ${flag}, holds no PEM certificate.`);
  }
  return pem;
}
