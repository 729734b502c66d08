// Every setting of `serve`: the planner's, the engine's, and those that only this program reads.
import { ENGINE_SETTINGS } from '@paceline/engine/settings';
import { DEFAULT_HANDLER_TIMEOUT_MS, DEFAULT_LOOP_TIME_MS } from '@paceline/fleet/defaults';
import { formatDuration } from '@paceline/jobspec/units';
import { PLANNER_SETTINGS } from '@paceline/planner/settings';
import { inGroup, type Group, type Setting, type ValuesOf } from '@paceline/settings';
import { choice, count, duration, path, shellCommand, size, text, toggle } from '@paceline/settings/kinds';
import { DEFAULT_NAMING } from '@paceline/taskbuilder/defaults';
import { address, hostnames, masters, origin, postgresUrl } from './addresses.js';

const reloads = true;
const file = path('file');

const TABLE = {
  ...inGroup('Reaching Mesos', {
    master: { kind: masters, help: 'Find Mesos at `URL[,URL...]` or `zk://HOST:PORT[,...]/PATH`. This is required.' },
    principal: { kind: text('name'), help: 'Identify the framework to Mesos by this name.' },
    masterSecretFile: {
      kind: file,
      help: "Read the principal's secret from this file, or set `PACELINE_MASTER_SECRET`.",
    },
    masterCa: { kind: file, help: 'Reach masters over TLS, and trust these PEM certificates.' },
    masterCert: { kind: file, help: 'Reach masters over TLS, and show them this PEM certificate chain.' },
    masterKey: { kind: file, help: 'Read the PEM key of `--master-cert` from this file.' },
    agentScheme: { kind: choice('http', 'https'), help: "Reach agents with this scheme, not with the master's." },
    agentCa: { kind: file, help: 'Trust these PEM certificates for agents, not those of `--master-ca`.' },
    agentCert: { kind: file, help: 'Show agents this PEM certificate chain, not that of `--master-cert`.' },
    agentKey: { kind: file, help: 'Read the PEM key of `--agent-cert` from this file.' },
    agentPrincipal: { kind: text('name'), help: 'Use this name with agents that have credentials of their own.' },
    agentSecretFile: { kind: file, help: 'Read the secret for agents from this file, or set `PACELINE_AGENT_SECRET`.' },
  }),
  ...inGroup('The framework', {
    user: { kind: text('name'), help: 'Run tasks as this Unix user, not as the one who first ran the scheduler.' },
    failoverTimeout: {
      kind: duration('1s', '5200w'),
      default: '1w',
      help: 'Mesos keeps the tasks running for this long while no scheduler is subscribed.',
    },
    labelPrefix: {
      kind: text('text'),
      default: DEFAULT_NAMING.labelPrefix,
      help: 'Start the names of the labels and variables that identify a task with this.',
    },
    executorIdPrefix: {
      kind: text('text'),
      default: DEFAULT_NAMING.executorIdPrefix,
      help: 'Start the id of a custom executor with this.',
    },
    executorName: {
      kind: text('name'),
      default: DEFAULT_NAMING.executorName,
      help: 'Give this name to a custom executor that has none.',
    },
  }),
  ...inGroup('The store', {
    dataDir: { kind: path('dir'), default: 'paceline-data', help: 'Keep the state in SQLite, in this directory.' },
    store: { kind: postgresUrl, help: 'Keep the state in this PostgreSQL database, which schedulers can share.' },
    secretKeysFile: {
      kind: file,
      reloads,
      help: 'Seal secrets with the first of these keys, each a line `ID:HEX`, or set `PACELINE_SECRET_KEYS`.',
    },
    held: {
      kind: toggle,
      default: 'false',
      help: 'Treat the store as a restored one, which waits for `recovery subscribe`. Each copy is held only once.',
    },
  }),
  ...inGroup('The API', {
    listen: { kind: address, default: '127.0.0.1:8470', help: 'Serve the API here. Beyond loopback, it needs tokens.' },
    advertiseUrl: {
      kind: origin,
      help: 'Send clients to this URL, not to the address of `--listen`. Beyond loopback, it needs tokens.',
    },
    tokensFile: {
      kind: file,
      reloads,
      help: 'Accept these tokens, each a line `NAME:admin:TOKEN`, `NAME:read:TOKEN` or `NAME:team=POOL+POOL:TOKEN`.',
    },
    allowAnonymous: { kind: toggle, default: 'false', reloads, help: 'Without tokens, make every caller an admin.' },
    allowedHost: { kind: hostnames, reloads, help: 'Also answer clients that call the scheduler by these names.' },
    tlsCert: { kind: file, reloads, help: 'Serve HTTPS with this PEM certificate chain.' },
    tlsKey: { kind: file, reloads, help: 'Read the PEM key of `--tls-cert` from this file.' },
    handoverTime: {
      kind: duration('0s', '20s'),
      default: '7s',
      reloads,
      help: 'After SIGTERM, a leader that has a standby redirects clients to it for this long, and then exits.',
    },
    controlSocket: { kind: file, help: 'Let `paceline reload` ask through this Unix socket, without a token.' },
    maxRequestsPerSecond: {
      kind: count(1),
      default: '20000',
      reloads,
      help: 'Allow each token, user or anonymous address this many requests a second.',
    },
  }),
  ...PLANNER_SETTINGS,
  ...ENGINE_SETTINGS,
  ...inGroup('History', {
    historyMaxTasks: { kind: count(0), default: '1000000', reloads, help: 'Keep at most this many ended tasks.' },
    auditMaxAge: {
      kind: duration('0', '5200w'),
      default: '90d',
      reloads,
      help: 'Keep the audit trail and the list of preemptions for this long.',
    },
  }),
  ...inGroup('Scheduling', {
    ackConcurrency: {
      kind: count(1, 100_000),
      default: '512',
      help: 'Keep at most this many acknowledgements in flight.',
    },
    workers: {
      kind: count(0, 64),
      help: 'Build tasks on this many threads, and send acknowledgements from one more. 0 does both on the main thread. The default is 1 for every 4 cores, at most 4, and 0 on a single core.',
    },
  }),
  ...inGroup('The fleet', {
    fleetHandler: { kind: shellCommand, reloads, help: 'Run this after the tasks stop, and before they start.' },
    fleetHandlerTimeout: {
      kind: duration('10ms'),
      default: formatDuration(DEFAULT_HANDLER_TIMEOUT_MS),
      reloads,
      help: 'End the handler if it runs for longer than this.',
    },
    fleetLoopTime: {
      kind: duration('10ms'),
      default: formatDuration(DEFAULT_LOOP_TIME_MS),
      reloads,
      help: 'Try a handler that fails again this often.',
    },
    fleetStatusFile: {
      kind: file,
      reloads,
      help: "Write the fleet's status to this JSON file before each transition.",
    },
  }),
  ...inGroup('Output', {
    logLevel: {
      kind: choice('debug', 'info', 'warn', 'error'),
      default: 'info',
      reloads,
      help: 'Log lines of this level and above.',
    },
    logFormat: { kind: choice('json', 'text'), default: 'json', help: 'Write the log in this format.' },
    metricsMaxJobs: {
      kind: count(0, 100_000),
      default: '1000',
      reloads,
      help: 'Report metrics by job for at most this many jobs. Services go first.',
    },
    record: { kind: file, reloads, help: 'Write a trace to this file, which `paceline-bench` can replay.' },
    recordMaxSize: { kind: size, default: '256MiB', reloads, help: 'End the trace before it grows past this size.' },
  }),
};

export type SettingName = keyof typeof TABLE;
export type Settings = ValuesOf<typeof TABLE>;
/** Settings as text, before they are checked. */
export type GivenSettings = { readonly [Name in SettingName]?: string | undefined };

export const SETTINGS: Readonly<Record<SettingName, Setting & { readonly group: Group }>> = TABLE;
export const SETTING_NAMES = Object.keys(TABLE) as SettingName[];

export function flagOf(name: SettingName): string {
  return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableOf(name: SettingName): string {
  return `PACELINE_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}
