// From several sources of text to one checked set of settings.
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '@paceline/mesos/errors';
import { defaultsOf, fieldOf } from '@paceline/settings';
import { EXIT, UserError } from '../../common/errors.js';
import { flagOf, SETTING_NAMES, SETTINGS, variableOf } from './table.js';
import type { GivenSettings, SettingName, Settings } from './table.js';

export interface Source {
  readonly given: GivenSettings;
  /** Where the user would go to change it. */
  readonly placeOf: (name: SettingName) => string;
  /** For a fault in it, if that is not plain bad input. */
  readonly exitCode?: number;
  /** Every user of the machine can read it. */
  readonly isPublic?: boolean;
}

export const settingField = (name: SettingName): keyof Settings => fieldOf(name, SETTINGS[name]) as keyof Settings;

export function fromFlags(given: GivenSettings): Source {
  return { given, placeOf: flagOf, exitCode: EXIT.usage, isPublic: true };
}

/** An empty variable counts as unset, as it does in a unit's environment file. */
export function fromEnvironment(env: NodeJS.ProcessEnv): Source {
  const given = Object.fromEntries(SETTING_NAMES.map((name) => [name, env[variableOf(name)]?.trim() || undefined]));
  return { given, placeOf: variableOf };
}

/** The first source that has a setting decides it. Errors quote no value, which may hold a password. */
export function resolveSettings(sources: readonly Source[]): Settings {
  const settings: Record<string, unknown> = defaultsOf(SETTINGS);
  const faults: string[] = [];
  let exitCode: number | undefined;
  // From last to first, and not only the winner: a fault should show now, not on the day that a flag is dropped.
  for (const source of sources.toReversed()) {
    const { given, placeOf } = source;
    const earlierFaults = faults.length;
    if (given.dataDir !== undefined && given.store !== undefined) {
      faults.push(`${placeOf('dataDir')} and ${placeOf('store')} name two stores. Keep one.`);
    }
    if (given.dataDir !== undefined) settings.store = undefined;
    for (const name of SETTING_NAMES) {
      const text = given[name]?.trim();
      try {
        if (text === '') throw new UserError('It is empty. Give a value, or leave it out.');
        if (text === undefined) continue;
        const { kind } = SETTINGS[name];
        if (source.isPublic && kind.holdsPassword?.(text)) {
          const remedy = `Give it in ${variableOf(name)}, or as ${name} in the file of --config.`;
          throw new UserError(`It holds a password, which every user of this machine could read with ps. ${remedy}`);
        }
        settings[settingField(name)] = kind.parse(text);
      } catch (error) {
        faults.push(`${placeOf(name)}: ${messageOf(error)}`);
      }
    }
    if (faults.length > earlierFaults) exitCode ??= source.exitCode;
  }
  if (faults.length > 0) throw new UserError(faults.join('\n'), exitCode);
  return settings as Settings;
}

export interface SettingsChange {
  /** The wanted settings, but for those that need a restart. */
  readonly settings: Settings;
  readonly changed: readonly SettingName[];
  readonly needRestart: readonly SettingName[];
}

export function changeSettings(current: Settings, wanted: Settings): SettingsChange {
  const switchesTls = (current.tlsCert === undefined) !== (wanted.tlsCert === undefined);
  const reloads = (name: SettingName): boolean =>
    SETTINGS[name].reloads === true && !(switchesTls && (name === 'tlsCert' || name === 'tlsKey'));
  const different = SETTING_NAMES.filter(
    (name) => !isDeepStrictEqual(current[settingField(name)], wanted[settingField(name)]),
  );
  const changed = different.filter(reloads);
  return {
    settings: { ...current, ...Object.fromEntries(changed.map(settingField).map((field) => [field, wanted[field]])) },
    changed,
    needRestart: different.filter((name) => !reloads(name)),
  };
}
