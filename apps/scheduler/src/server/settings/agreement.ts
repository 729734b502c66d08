// What must be the same on every scheduler of a store, so that a takeover changes nothing.
import { createHash } from 'node:crypto';
import { accessText } from '../api/tokens.js';
import type { Configuration } from './reload-checks.js';
import { settingField } from './resolve.js';
import { SETTING_NAMES, SETTINGS, type SettingName } from './table.js';

/** A value may hold a secret, so these are digests. Show users only the names of those that differ. */
export interface Agreement {
  readonly settings: Readonly<Record<string, string>>;
  readonly tokens: string;
}

/** They describe one process or its machine, as every path does too. The store's URL may have a login of its own. */
const OWN_SETTINGS: readonly SettingName[] = [
  'store',
  'held',
  'listen',
  'advertiseUrl',
  'allowedHost',
  'handoverTime',
  'workers',
  'logLevel',
  'logFormat',
  'recordMaxSize',
];

const SHARED_SETTINGS = SETTING_NAMES.filter((name) => !SETTINGS[name].kind.isPath && !OWN_SETTINGS.includes(name));

export function agreementOf({ settings, secrets }: Pick<Configuration, 'settings' | 'secrets'>): Agreement {
  const valueOf = (name: SettingName): unknown =>
    name === 'master' ? mastersIn(settings.master ?? '') : settings[settingField(name)];
  const tokens = secrets.tokens.map((token) => `${token.name}:${accessText(token)}:${token.digest.toString('hex')}`);
  return {
    settings: {
      ...Object.fromEntries(SHARED_SETTINGS.map((name) => [name, digestOf(valueOf(name))])),
      secretKeysFile: secrets.keyring.digest(),
    },
    tokens: digestOf(tokens.sort()),
  };
}

/** The hosts and the path in ZooKeeper, in any order and without a login. */
function mastersIn(address: string): string[] {
  const parts = address.replace(/^.*@|\w+:\/\//gs, '').split(/[\s,/]+/);
  return parts.filter((part) => part !== '').sort();
}

function digestOf(value: unknown): string {
  return createHash('sha256')
    .update(JSON.stringify(value ?? null))
    .digest('hex')
    .slice(0, 16);
}
