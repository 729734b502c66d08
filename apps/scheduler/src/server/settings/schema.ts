import { SETTING_NAMES, SETTINGS } from './table.js';

/** The JSON Schema of the configuration file, for editors. */
export function configurationSchema(): object {
  const properties = SETTING_NAMES.map((name) => {
    const { kind, help, default: fallback, reloads } = SETTINGS[name];
    const notes = [fallback && `Default: ${fallback}.`, reloads ? 'Reloads on SIGHUP.' : 'Needs a restart.'];
    const description = [`${help.charAt(0).toUpperCase()}${help.slice(1)}.`, ...notes.filter(Boolean)].join(' ');
    return [name, { description, ...kind.jsonSchema }] as const;
  });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Paceline configuration',
    type: 'object',
    additionalProperties: false,
    properties: Object.fromEntries(properties),
  };
}
