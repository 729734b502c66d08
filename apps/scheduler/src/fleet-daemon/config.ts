import { DEFAULT_HANDLER_TIMEOUT_MS, DEFAULT_LOOP_TIME_MS, DEFAULT_RETRIES } from '@paceline/fleet/defaults';
import { durationMs } from '@paceline/jobspec/units';
import { messageOf } from '@paceline/mesos/errors';
import { readText } from '@paceline/text/file';
import type { LevelWithSilent } from 'pino';
import { insideQuotes } from '../common/saved-text.js';
import { FleetConfigError, iniValue, keyError, parseIni } from './ini.js';
import type { IniFile } from './ini.js';
import { REGION, TABLE, type NameRule } from './table-names.js';

const DEFAULT_PATH = '/etc/parallelcluster/clusterstatusmgtd.conf';
const SECTION = 'clusterstatusmgtd';
const WEEK_MS = durationMs('1w');
const REQUIRED_KEYS = ['region', 'cluster_name', 'dynamodb_table', 'computefleet_status_path'];
const KNOWN_KEYS = new Set([
  ...REQUIRED_KEYS,
  'loop_time',
  'boto3_retry',
  'proxy',
  'update_event_command',
  'update_event_timeout_minutes',
  'logging_config',
  'log_level',
]);
const LOG_LEVELS: readonly LevelWithSilent[] = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];
const PYTHON_LOG_LEVELS = new Map([
  ['warning', 'warn'],
  ['critical', 'fatal'],
]);

export interface TableConfig {
  table: string;
  region: string;
  retries: number;
  proxy: string | undefined;
}

export interface DaemonConfig {
  store: TableConfig;
  clusterName: string;
  statusFilePath: string;
  loopTimeMs: number;
  command: string;
  commandTimeoutMs: number;
  logLevel: LevelWithSilent;
  /** Keys that mean nothing to the daemon. They may be misspelt, or there for `%(key)s`. */
  unknownKeys: string[];
}

export function configPath(flag: string | undefined): string {
  return flag ?? (process.env.CONFIG_FILE || DEFAULT_PATH);
}

/** Reads the file and hands it to `interpret`. Any failure names the file. */
export async function loadConfig<Config>(path: string, interpret: (file: IniFile) => Config): Promise<Config> {
  try {
    // In the command, and in any key that is there for it to refer to, # and ; are the shell's.
    const takesComment = (key: string): boolean => KNOWN_KEYS.has(key) && key !== 'update_event_command';
    return interpret(parseIni(await readText(path), takesComment));
  } catch (error) {
    throw new FleetConfigError(`${path}: ${messageOf(error)}`);
  }
}

export function daemonConfig(file: IniFile, commandFlag?: string): DaemonConfig {
  requireKeys(file, REQUIRED_KEYS);
  const command = commandFlag ?? text(file, 'update_event_command');
  if (command === '') {
    throw new FleetConfigError(`There is no handler. Set update_event_command in [${SECTION}], or pass --handler.`);
  }
  return {
    store: tableConfig(file),
    clusterName: singleLine(file, 'cluster_name'),
    statusFilePath: singleLine(file, 'computefleet_status_path'),
    loopTimeMs: timeMs(file, 'loop_time', 'seconds') ?? DEFAULT_LOOP_TIME_MS,
    command,
    commandTimeoutMs: timeMs(file, 'update_event_timeout_minutes', 'minutes') ?? DEFAULT_HANDLER_TIMEOUT_MS,
    logLevel: logLevel(file),
    unknownKeys: [...(file.get(SECTION)?.keys() ?? [])].filter((key) => !KNOWN_KEYS.has(key)),
  };
}

/** Only what it takes to reach the table, so that a request needs no handler or status file. */
export function tableConfig(file: IniFile, flags: { table?: string; region?: string } = {}): TableConfig {
  requireKeys(file, [...(flags.region ? [] : ['region']), ...(flags.table ? [] : ['dynamodb_table'])]);
  const retries = singleLine(file, 'boto3_retry') || String(DEFAULT_RETRIES);
  if (!/^\+?\d{1,3}$/.test(retries)) throw badValue(file, 'boto3_retry', retries, 'a whole number from 0 to 999');
  return {
    table: flags.table || awsName(file, 'dynamodb_table', TABLE),
    region: flags.region || awsName(file, 'region', REGION),
    retries: Number(retries),
    proxy: proxyUrl(file),
  };
}

function requireKeys(file: IniFile, keys: readonly string[]): void {
  if (!file.has(SECTION)) throw new FleetConfigError(`There is no section [${SECTION}]. Add it, in lower case.`);
  const missing = keys.filter((key) => text(file, key) === '');
  if (missing.length > 0) throw new FleetConfigError(`[${SECTION}] needs a value for ${missing.join(', ')}.`);
}

/** Empty when the key is absent. */
function text(file: IniFile, key: string): string {
  return iniValue(file, SECTION, key)?.trim() ?? '';
}

/** A stray indent makes the next line a part of this value, and its own key would go unnoticed. */
function singleLine(file: IniFile, key: string): string {
  const value = text(file, key);
  if (value.includes('\n')) {
    throw keyError(file, SECTION, key, 'runs over several lines. Remove the indent from the line after it.');
  }
  if (insideQuotes(value) !== undefined) throw keyError(file, SECTION, key, 'is in quotes. Remove them.');
  return value;
}

function awsName(file: IniFile, key: string, { pattern, wanted }: NameRule): string {
  const value = singleLine(file, key);
  if (!pattern.test(value)) throw badValue(file, key, value, wanted);
  return value;
}

/** A bare number is in the key's own unit. */
function timeMs(file: IniFile, key: string, unit: 'seconds' | 'minutes'): number | undefined {
  const value = singleLine(file, key);
  if (value === '') return undefined;
  const ms = durationMs(value.replace(/^\+?([\d.]+)$/, `$1${unit.charAt(0)}`));
  if (ms > 0 && ms <= WEEK_MS) return ms;
  throw badValue(file, key, value, `${unit} above 0, or a duration such as 1h30m, up to a week`);
}

function proxyUrl(file: IniFile): string | undefined {
  const value = singleLine(file, 'proxy');
  if (value === '' || value.toUpperCase() === 'NONE') return undefined;
  // boto3 takes HOST:PORT to mean an HTTP proxy.
  const url = value.includes('://') ? value : `http://${value}`;
  if (!/^https?:/i.test(url) || !URL.canParse(url)) {
    throw keyError(file, SECTION, 'proxy', 'must be NONE or a URL such as http://proxy.example.com:3128.');
  }
  return url;
}

function logLevel(file: IniFile): LevelWithSilent {
  const name = singleLine(file, 'log_level').toLowerCase() || 'info';
  const level = LOG_LEVELS.find((known) => known === (PYTHON_LOG_LEVELS.get(name) ?? name));
  if (level === undefined) throw badValue(file, 'log_level', name, `one of ${LOG_LEVELS.join(', ')}`);
  return level;
}

function badValue(file: IniFile, key: string, value: string, wanted: string): Error {
  const hint = /[#;]|\s\/\//.test(value) ? ' Start a comment with a space and #.' : '';
  return keyError(file, SECTION, key, `is ${JSON.stringify(value)}. Give ${wanted}.${hint}`);
}
