import { Option, type Command } from 'commander';
import { flagOf, SETTING_NAMES, SETTINGS, type GivenSettings, type SettingName } from './table.js';

/** The flags keep their text and have no defaults, so that the environment and the file can fill the gaps. */
export function addSettingFlags(
  command: Command,
  isOffered: (name: SettingName) => boolean = () => true,
  shownDefaults: GivenSettings = {},
): Command {
  for (const name of SETTING_NAMES.filter(isOffered)) {
    const { kind, help, group } = SETTINGS[name];
    const fallback = shownDefaults[name] ?? SETTINGS[name].default;
    const option = kind.placeholder
      ? new Option(`${flagOf(name)} <${kind.placeholder}>`, fallback ? `${help} (default: ${fallback})` : help)
      : new Option(flagOf(name), help).preset('true');
    option.argParser((given, earlier?: string) => {
      // It is refused later, and shows in `ps` even when another flag follows it.
      if (earlier && kind.holdsPassword?.(earlier)) return earlier;
      return kind.isList && earlier ? `${earlier},${given}` : given;
    });
    command.addOption(option.helpGroup(`${group}:`));
  }
  return command;
}

export interface ServeFlags extends GivenSettings {
  readonly config?: string | undefined;
}
