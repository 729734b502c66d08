// The settings that the planner reads. Every run of `paceline` loads this file, so it imports only what is light.
import { DEFAULT_KILLS_PER_SECOND } from '@paceline/core/defaults';
import { defaultsOf, inGroup, type ValuesOf } from '@paceline/settings';
import { choice, count, duration, labels, roles, share } from '@paceline/settings/kinds';
import type { NamingOptions } from '@paceline/taskbuilder';
import type { SecretKeys } from './secrets.js';

const reloads = true;

export const PLANNER_SETTINGS = {
  ...inGroup('The framework', {
    role: { kind: roles, field: 'roles', default: '*', help: 'Take offers for these roles.' },
    useReservationLabel: {
      kind: labels,
      field: 'reservationLabels',
      help: 'Use a reservation that has labels only if one of them is listed here.',
    },
  }),
  ...inGroup('History', {
    historyMaxAge: {
      kind: duration('0', '5200w'),
      default: '14d',
      reloads,
      help: 'Keep ended tasks, and hosts that have no agent, for this long.',
    },
    historyMaxJobs: {
      kind: count(0),
      default: '20000',
      reloads,
      help: 'Keep at most this many finished batch jobs.',
    },
  }),
  ...inGroup('Scheduling', {
    offerHold: {
      kind: duration('0', '1h'),
      default: '2s',
      reloads,
      help: 'Keep an unused offer for this long, or five times as long while launches are behind.',
    },
    offerRefusal: {
      kind: duration('0'),
      default: '1m',
      reloads,
      help: 'Ask Mesos to withhold a declined offer for this long. New work ends the wait.',
    },
    launchTimeout: {
      kind: duration('1s'),
      default: '5m',
      reloads,
      help: 'Replace a task that does not run this long after its launch, unless its job has a `launchTimeout`.',
    },
    earmarkTimeout: {
      kind: duration('1s'),
      default: '10m',
      reloads,
      help: 'Gather room on one agent for a waiting task for at most this long, and then choose afresh.',
    },
    earmarkMaxShare: {
      kind: share,
      default: '0.1',
      reloads,
      help: 'Gather room for waiting tasks on at most this share of the agents, but on at least one.',
    },
    reconcileInterval: {
      kind: duration('10ms'),
      default: '15m',
      reloads,
      help: 'Ask Mesos for the state of every task this often.',
    },
    maintenanceLead: {
      kind: duration('0'),
      default: '2h',
      reloads,
      help: 'Start to drain an agent this long before its maintenance window in Mesos.',
    },
    killsPerSecond: {
      kind: count(1),
      default: String(DEFAULT_KILLS_PER_SECOND),
      reloads,
      help: 'Send at most this many kills a second.',
    },
    recoveriesPerSecond: {
      kind: count(1),
      default: '50',
      reloads,
      help: 'Each second, kill at most this many unknown tasks, and replace at most this many tasks in doubt.',
    },
    confirmAboveTasks: {
      kind: count(0),
      default: '10',
      reloads,
      help: 'Wait for `recovery confirm` before killing more unknown tasks, or replacing more tasks in doubt, than this.',
    },
    confirmAboveShare: {
      kind: share,
      default: '0.4',
      reloads,
      help: 'Make replacements wait for `recovery confirm` only if more than this share of all tasks is in doubt.',
    },
  }),
  ...inGroup('Preemption', {
    preemption: {
      kind: choice('off', 'priority', 'reclaim', 'all'),
      default: 'off',
      reloads,
      help: 'Kill preemptible tasks for work of a higher `priority` in their pool, to `reclaim` a reservation, or for `all` of these.',
    },
    preemptAfter: {
      kind: duration('0'),
      default: '30s',
      reloads,
      help: 'Let work preempt once it has found no room for this long.',
    },
    preemptionsPerMinute: {
      kind: count(1),
      default: '600',
      reloads,
      help: 'Preempt at most this many tasks in any minute.',
    },
  }),
  ...inGroup('The fleet', {
    protectAfterFailures: {
      kind: count(0),
      default: '10',
      reloads,
      help: 'Make the fleet PROTECTED after this many failed starts in a row. 0 turns protection off.',
    },
  }),
};

export interface PlannerSettings extends ValuesOf<typeof PLANNER_SETTINGS> {
  /** It goes to the task builder unread. */
  readonly naming: NamingOptions;
  /** The framework's, which its reservations and volumes must name. */
  readonly principal?: string | undefined;
  readonly keyring: SecretKeys;
  /** How many instances one turn may sweep, and again how many it may start to replace. Only tests change it. */
  readonly instancesPerTurn: number;
}

export const DEFAULT_PLANNER_SETTINGS: PlannerSettings = {
  ...defaultsOf(PLANNER_SETTINGS),
  naming: {},
  keyring: { ids: [], opens: () => false },
  instancesPerTurn: 2000,
};
