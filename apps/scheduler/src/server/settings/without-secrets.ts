import { SETTING_NAMES, SETTINGS, variableOf } from './table.js';

/** node-postgres reads PGPASSWORD when the store's URL has no password. */
const SECRET_VARIABLES = [
  'PACELINE_TOKENS',
  'PACELINE_TOKEN',
  'PACELINE_MASTER_SECRET',
  'PACELINE_AGENT_SECRET',
  'PACELINE_SECRET_KEYS',
  'PGPASSWORD',
];

/** The environment for a command that we start: ours, less each variable that gives Paceline a secret. */
export function withoutSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const withPassword = SETTING_NAMES.filter((name) => SETTINGS[name].kind.holdsPassword?.(env[variableOf(name)] ?? ''));
  const withheld = new Set([...SECRET_VARIABLES, ...withPassword.map(variableOf)]);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.has(name)));
}
