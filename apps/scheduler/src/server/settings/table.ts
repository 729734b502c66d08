// Every setting of `serve`. Its flag, its variable, its key in the file, the help and the schema all come from here.
import * as kinds from './kinds.js';
import { choice, count, duration, path, text, type Kind } from './kinds.js';

export interface Setting<Value = unknown> {
  readonly kind: Kind<Value>;
  readonly help: string;
  /** As a user would write it. */
  readonly default?: string;
  /** A change takes effect on SIGHUP. Other settings need a restart. */
  readonly reloads?: true;
}

const reloads = true;

const MESOS = {
  master: { kind: kinds.masters, help: 'URL[,URL...] or zk://HOST:PORT[,...]/PATH (required)' },
  principal: { kind: text('name'), help: 'who the framework is to Mesos' },
  masterSecretFile: { kind: path('file'), help: "the principal's secret, in place of PACELINE_MASTER_SECRET" },
  masterCa: { kind: path('file'), help: 'PEM certificates to trust; masters are then reached over TLS' },
  masterCert: { kind: path('file'), help: 'a PEM client certificate chain; masters are then reached over TLS' },
  masterKey: { kind: path('file'), help: "that certificate's PEM key" },
  agentScheme: { kind: choice('http', 'https'), help: 'what agents speak, if not the same as the master' },
  agentCa: { kind: path('file'), help: 'PEM certificates to trust for agents, if not those of --master-ca' },
  agentCert: { kind: path('file'), help: 'a PEM client certificate chain for agents, if not that of --master-cert' },
  agentKey: { kind: path('file'), help: "that certificate's PEM key" },
  agentPrincipal: { kind: text('name'), help: 'who the scheduler is to agents, if they have credentials of their own' },
  agentSecretFile: { kind: path('file'), help: "that principal's secret, in place of PACELINE_AGENT_SECRET" },
} as const;

const FRAMEWORK = {
  frameworkName: { kind: text('name'), default: 'paceline', help: 'as Mesos shows it' },
  user: { kind: text('name'), help: 'the Unix user that tasks run as, if not the one that first ran the scheduler' },
  role: { kind: kinds.roles, default: '*', help: 'the roles to take offers for' },
  useReservationLabel: { kind: kinds.labels, help: 'use a labelled reservation only if it has one of these labels' },
  failoverTimeout: {
    kind: duration('1s', '5200w'),
    default: '1w',
    help: 'how long Mesos keeps the tasks while no scheduler is subscribed',
  },
  labelPrefix: { kind: text('text'), default: 'peloton', help: 'starts the labels and variables that identify a task' },
  executorIdPrefix: { kind: text('text'), default: 'thermos-', help: "starts a custom executor's id" },
  executorName: { kind: text('name'), default: 'AuroraExecutor', help: 'for a custom executor that has none' },
} as const;

const STORE = {
  dataDir: { kind: path('dir'), default: 'paceline-data', help: 'where SQLite keeps the state' },
  store: { kind: kinds.postgresUrl, help: 'keep the state in PostgreSQL, which several schedulers can share' },
  lease: {
    kind: duration('200ms', '10m'),
    default: '2500ms',
    help: 'how long a standby waits for a silent leader, at least',
  },
} as const;

const HISTORY = {
  historyMaxAge: { kind: duration('0', '5200w'), default: '14d', reloads, help: 'how long ended tasks are kept' },
  historyMaxTasks: { kind: count(0), default: '1000000', reloads, help: 'how many ended tasks are kept' },
  historyMaxJobs: { kind: count(0), default: '20000', reloads, help: 'how many finished batch jobs are kept' },
} as const;

const API = {
  listen: { kind: kinds.address, default: '127.0.0.1:8470', help: 'beyond loopback it needs tokens' },
  advertiseUrl: { kind: kinds.origin, help: 'where clients reach this scheduler, if not at the listening address' },
  tokensFile: { kind: path('file'), reloads, help: 'lines of NAME:admin:TOKEN or NAME:read:TOKEN' },
  allowAnonymous: { kind: kinds.toggle, default: 'false', reloads, help: 'without tokens, make every caller an admin' },
  allowedHost: { kind: kinds.hostnames, reloads, help: 'further names that clients may call this scheduler by' },
  tlsCert: { kind: path('file'), reloads, help: 'serve HTTPS with this PEM certificate chain' },
  tlsKey: { kind: path('file'), reloads, help: "the certificate's PEM key" },
  maxRequestsPerSecond: {
    kind: count(1),
    default: '20000',
    reloads,
    help: 'for each token, user or anonymous address',
  },
} as const;

const SCHEDULING = {
  workers: { kind: count(0, 64), default: '1', help: 'threads that build tasks; 0 builds them on the main thread' },
  offerHold: {
    kind: duration('0', '1h'),
    default: '2s',
    reloads,
    help: 'how long an unused offer is kept; 5 times that in a backlog',
  },
  offerRefusal: { kind: duration('0'), default: '1m', reloads, help: 'how long Mesos withholds a declined offer' },
  agentSyncInterval: { kind: duration('10ms'), default: '1m', reloads, help: 'between readings of the agent list' },
  reconcileInterval: { kind: duration('10ms'), default: '15m', reloads, help: 'between full reconciliations' },
  maintenanceLead: { kind: duration('0'), default: '2h', reloads, help: 'how early to drain for a Mesos window' },
  ackConcurrency: { kind: count(1, 100_000), default: '512', help: 'acknowledgements in flight' },
  killsPerSecond: { kind: count(1), default: '5000', reloads, help: 'the pace of kills' },
  recoveriesPerSecond: {
    kind: count(1),
    default: '50',
    reloads,
    help: 'the pace of killing unknown tasks, and of replacing tasks in doubt',
  },
  confirmAboveTasks: { kind: count(0), default: '10', reloads, help: 'more of either than this wait for an operator' },
  confirmAboveShare: {
    kind: kinds.share,
    default: '0.4',
    reloads,
    help: 'replacements wait only if more than this share of tasks is in doubt',
  },
} as const;

const FLEET = {
  protectAfterFailures: {
    kind: count(0),
    default: '10',
    reloads,
    help: 'failed starts in a row that protect the fleet; 0 turns that off',
  },
  fleetHandler: { kind: text('command'), reloads, help: 'runs once the tasks have stopped, and before they start' },
  fleetHandlerTimeout: { kind: duration('10ms'), default: '15m', reloads, help: "the handler's time limit" },
  fleetLoopTime: { kind: duration('10ms'), default: '1m', reloads, help: 'between attempts of a handler that fails' },
  fleetStatusFile: { kind: path('file'), reloads, help: 'gets the status as JSON before each transition' },
} as const;

const OUTPUT = {
  logLevel: { kind: choice('debug', 'info', 'warn', 'error'), default: 'info', reloads, help: 'the least to log' },
  logFormat: { kind: choice('json', 'text'), default: 'json', help: 'of the lines on standard output' },
  record: { kind: path('file'), reloads, help: 'write a trace that paceline-bench can replay' },
  recordMaxSize: { kind: kinds.size, default: '256MiB', reloads, help: 'a trace ends before it grows past this' },
} as const;

export const SETTING_GROUPS = {
  'Reaching Mesos': MESOS,
  'The framework': FRAMEWORK,
  'The store': STORE,
  History: HISTORY,
  'The API': API,
  Scheduling: SCHEDULING,
  'The fleet': FLEET,
  Output: OUTPUT,
} as const satisfies Record<string, Record<string, Setting>>;

const TABLE = { ...MESOS, ...FRAMEWORK, ...STORE, ...HISTORY, ...API, ...SCHEDULING, ...FLEET, ...OUTPUT };

export type SettingName = keyof typeof TABLE;
export const SETTINGS: Readonly<Record<SettingName, Setting>> = TABLE;
export const SETTING_NAMES = Object.keys(TABLE) as SettingName[];

/** Durations are in milliseconds. */
export type Settings = {
  readonly [Name in SettingName]:
    | ReturnType<(typeof TABLE)[Name]['kind']['parse']>
    | ((typeof TABLE)[Name] extends { default: string } ? never : undefined);
};

/** Settings as text, before they are checked. */
export type GivenSettings = { readonly [Name in SettingName]?: string | undefined };

export function flagOf(name: SettingName): string {
  return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
}

export function variableOf(name: SettingName): string {
  return `PACELINE_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}
