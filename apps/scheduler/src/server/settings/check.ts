// `serve --check`: reads what a start reads, and tells what it found. It opens no store, port or connection.
import { stat } from 'node:fs/promises';
import { messageOf } from '@paceline/mesos/errors';
import { checkPostgresUrl } from '@paceline/store';
import { UserError } from '../../common/errors.js';
import { locatorOf } from '../mesos-clients.js';
import { accessText } from '../api/tokens.js';
import { checkDates, factsOf, type CertificateFacts } from './certificates.js';
import { controlSocketPath } from './control-socket.js';
import { loadSources, type Invocation } from './load.js';
import { resolveSettings, type Source } from './resolve.js';
import { loadKeyring, SECRET_KEYS_VARIABLE } from './secret-keys.js';
import { checkExposure, loadKeyPair, loadPeerSecrets, loadTokens, PEERS, secretVariableOf } from './secrets.js';
import { SETTING_NAMES, SETTINGS, type SettingName, type Settings } from './table.js';

export interface ShownSetting {
  /** As it was written, without any secret. Null if it is not set. */
  readonly value: string | null;
  readonly source: string;
}

export interface CheckReport {
  readonly ok: boolean;
  readonly problems: readonly string[];
  /** Empty if the settings themselves cannot be read. */
  readonly settings: Readonly<Record<string, ShownSetting>>;
  readonly tokens: readonly { readonly name: string; readonly access: string }[];
  readonly certificates: readonly (CertificateFacts & { readonly setting: SettingName })[];
  /** The first seals. */
  readonly secretKeyIds: readonly string[];
  /** The variables that give a secret and are no setting. */
  readonly secretVariables: readonly string[];
}

export async function checkConfiguration(invocation: Invocation): Promise<CheckReport> {
  const { env } = invocation;
  const problems = new Set<string>();
  /** A fault in one file does not hide those in the others. */
  async function attempt<Result>(check: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await check();
    } catch (error) {
      problems.add(messageOf(error));
      return undefined;
    }
  }

  const sources = await attempt(() => loadSources(invocation));
  const settings = sources && (await attempt(() => resolveSettings(sources)));
  if (!sources || !settings) {
    return {
      ok: false,
      problems: [...problems],
      settings: {},
      tokens: [],
      certificates: [],
      secretKeyIds: [],
      secretVariables: [],
    };
  }
  await attempt(() => locatorOf(settings).close());
  await attempt(() => checkStore(settings));
  await attempt(() => controlSocketPath(settings));
  const tokens = await attempt(() => loadTokens(settings, env));
  if (tokens) await attempt(() => checkExposure(settings, tokens));
  const keyring = await attempt(() => loadKeyring(settings, env));
  for (const peer of PEERS) await attempt(() => loadPeerSecrets(peer, settings, env));
  const certificates: CheckReport['certificates'][number][] = [];
  for (const prefix of ['tls', ...PEERS] as const) {
    await attempt(async () => {
      const [setting, pair] = [`${prefix}Cert` as const, await loadKeyPair(settings, prefix)];
      if (!pair) return;
      certificates.push({ setting, ...factsOf(pair.cert) });
      checkDates(pair.cert, String(settings[setting]), Date.now());
    });
  }
  const secretVariables = PEERS.filter((peer) => settings[`${peer}SecretFile`] === undefined).map(secretVariableOf);
  return {
    ok: problems.size === 0,
    problems: [...problems],
    settings: Object.fromEntries(SETTING_NAMES.map((name) => [name, shown(name, settings, sources)])),
    tokens: (tokens ?? []).map((token) => ({ name: token.name, access: accessText(token) })),
    certificates,
    secretKeyIds: keyring?.ids ?? [],
    secretVariables: ['PACELINE_TOKENS', SECRET_KEYS_VARIABLE, ...secretVariables].filter((variable) => env[variable]),
  };
}

async function checkStore({ store, dataDir }: Settings): Promise<void> {
  if (store !== undefined) checkPostgresUrl(store);
  // One that is missing is made at the start, perhaps by a service manager.
  else if ((await stat(dataDir).catch(() => undefined))?.isDirectory() === false) {
    throw new UserError(`${dataDir} is not a directory. Correct --data-dir.`);
  }
}

function shown(name: SettingName, settings: Settings, sources: readonly Source[]): ShownSetting {
  const sourceOf = (wanted: SettingName): Source | undefined =>
    sources.find(({ given }) => given[wanted] !== undefined);
  const [used, unused] =
    settings.store === undefined ? (['dataDir', 'store'] as const) : (['store', 'dataDir'] as const);
  const [source, rival] = [sourceOf(name), sourceOf(used)];
  if (name === unused && rival) return { value: null, source: `outranked by ${rival.placeOf(used)}` };
  const { kind, default: fallback } = SETTINGS[name];
  const text = source?.given[name]?.trim() ?? fallback;
  return {
    value: text === undefined ? null : (kind.redact?.(text) ?? text),
    source: source?.placeOf(name).replace(new RegExp(`, ${name}$`), '') ?? 'default',
  };
}
