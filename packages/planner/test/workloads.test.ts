import { describe, expect, test } from 'vitest';
import { firstDifference, rangesOf, withoutNumber } from '../src/jobs/ranges.js';
import { workloadOf } from '../src/workloads/kinds.js';
import type { Ending, Situation, Verdict } from '../src/workloads/workload.js';
import { FIRST_RUN, NOW_MS, RUNNING, setUp, UNREACHABLE, type Setting, type TaskPlan } from './fixture.js';

type Case = Setting & { tasks?: TaskPlan[]; situation?: Partial<Situation>; outcome?: 'succeeded' | 'failed' };

const OLD = { version: 1 };
const STARTING = { status: { state: 'starting', mesosState: 'TASK_STARTING', reached: 'agent' } } as const;
const GIVEN_UP = { status: { ...UNREACHABLE, givenUp: true } };
const STOPPING = { status: { ...RUNNING, stop: { cause: 'job-stopped', killAtMs: 0 } } } as const;
const FAILED = { status: { ...RUNNING, state: 'failed' } } as const;
const SUCCEEDED = { status: { ...RUNNING, state: 'succeeded' } } as const;
const ROLLING = { kind: 'update', state: 'rolling', fromVersion: 1, startedAtMs: 0, baseline: 4, failures: 0 } as const;
const FREE = { mayKill: true, isFleetStopping: false };

function instanceIn(kind: 'service' | 'batch', { tasks = [], outcome, ...setting }: Case) {
  const { owners, job, addTask } = setUp({ ...setting, job: { kind, ...setting.job } });
  if (outcome) owners.jobs.endInstance(job, 0, outcome);
  return { job, instance: { number: 0, tasks: tasks.map((task) => addTask(task)) } };
}

/** Each intent in words, with its task by its place in the case's list. */
function intentsIn(kind: 'service' | 'batch', given: Case) {
  const { job, instance } = instanceIn(kind, given);
  const situation = { job, instance, controls: FREE, notBeforeMs: 0, nowMs: NOW_MS, ...given.situation };
  return workloadOf(job)
    .reconcile(situation)
    .map((intent) => {
      if (intent.kind === 'start') {
        const { surgesApart, heldBackVersion } = intent.template;
        return `start${heldBackVersion ? ' its own' : ''}${surgesApart ? ' on another host' : ''}`;
      }
      if (intent.kind === 'surge' || intent.kind === 'move') return intent.kind;
      return `${intent.kind} ${instance.tasks.indexOf(intent.task)}${intent.kind === 'stop' ? ` ${intent.cause}` : ''}`;
    });
}

function verdictIn(kind: 'service' | 'batch', given: Case, ending: Partial<Ending>) {
  const { job, instance } = instanceIn(kind, given);
  return workloadOf(job).onEnd({
    job,
    instance,
    task: instance.tasks[0]!,
    isFailure: true,
    isForced: false,
    ...ending,
  });
}

describe.each(['service', 'batch'] as const)('any workload: %s', (kind) => {
  test.each<[string, Case, string[]]>([
    ['starts an instance without a task', {}, ['start']],
    ['leaves one that runs', { tasks: [{}] }, []],
    ['waits out a back-off', { situation: { notBeforeMs: NOW_MS + 1 } }, []],
    ['starts as the back-off ends', { situation: { notBeforeMs: NOW_MS } }, ['start']],
    ['waits for a task that is stopping', { tasks: [STOPPING] }, []],
    ['waits for a task in doubt', { tasks: [{ status: UNREACHABLE }] }, []],
    ['replaces one that was given up', { tasks: [GIVEN_UP] }, ['start']],
    ['stops the task of a stopped job', { record: { goal: 'stop' }, tasks: [{}] }, ['stop 0 job-stopped']],
    ['starts nothing for a job that is being deleted', { record: { goal: 'delete' } }, []],
    ['stops what was scaled away', { record: { instanceNumbers: [[1, 4]] }, tasks: [{}] }, ['stop 0 scaled-down']],
    [
      'stops with the fleet',
      { tasks: [{}], situation: { controls: { ...FREE, isFleetStopping: true } } },
      ['stop 0 fleet-stopped'],
    ],
    [
      'stops nothing while the store is held',
      { record: { goal: 'stop' }, tasks: [{}], situation: { controls: { ...FREE, mayKill: false } } },
      [],
    ],
    ['keeps the older of two equal tasks', { tasks: [{}, {}] }, ['stop 1 surplus']],
    ['keeps a ready task before an older one', { tasks: [STARTING, {}] }, ['stop 0 surplus']],
  ])('%s', (_what, given, intents) => {
    expect(intentsIn(kind, given)).toEqual(intents);
  });
});

describe('a service', () => {
  const surging = { situation: { wantsSurge: true } };
  const heldBack: Case = { record: { rollout: ROLLING, heldBack: [{ version: 1, instances: [[0, 3]] }] } };
  const writing = { container: { type: 'mesos', volumes: [{ hostPath: '/srv/db', containerPath: 'db', mode: 'rw' }] } };

  test.each<[string, Case, string[]]>([
    ['asks to replace an old task', { tasks: [OLD] }, ['replace 0']],
    ['asks to replace a task on a draining host', { agents: [{ isDraining: true }], tasks: [{}] }, ['replace 0']],
    ['starts a second task once it may surge', { ...surging, tasks: [OLD] }, ['replace 0', 'surge', 'start']],
    [
      'surges elsewhere if it writes a directory',
      { ...surging, job: writing, tasks: [OLD] },
      ['replace 0', 'surge', 'start on another host'],
    ],
    [
      'does not surge for a failed update',
      { ...surging, record: { rollout: { ...ROLLING, state: 'failed' } }, tasks: [OLD] },
      [],
    ],
    ['starts its own version while it is held back', heldBack, ['start its own']],
    ['does so beside a new task that is not available', { ...heldBack, tasks: [STARTING] }, ['surge', 'start its own']],
    ['moves once that one is', { ...heldBack, tasks: [OLD, {}] }, ['stop 0 replaced', 'move']],
    ['keeps the old task while the new one starts', { tasks: [OLD, STARTING] }, ['replace 0', 'surge']],
    [
      'keeps it until the new one has been ready for long enough',
      { job: { update: { minReady: '1m' } }, tasks: [OLD, { status: { ...RUNNING, sinceMs: NOW_MS - 59_999 } }] },
      ['replace 0', 'surge'],
    ],
    ['then stops it', { tasks: [OLD, {}] }, ['stop 0 replaced']],
    [
      'does not keep an old task that never served',
      { tasks: [{ ...OLD, ...STARTING }, STARTING] },
      ['stop 0 replaced'],
    ],
    ['dooms a task that was given up once another serves', { tasks: [GIVEN_UP, {}] }, ['stop 0 surplus']],
  ])('%s', (_what, given, intents) => {
    expect(intentsIn('service', given)).toEqual(intents);
  });

  test.each<[string, Case, Partial<Ending>, Verdict]>([
    ['a failure', { tasks: [FAILED] }, {}, 'backs-off'],
    ['an exit with 0', { tasks: [SUCCEEDED] }, {}, 'backs-off'],
    ['our own kill', { tasks: [STOPPING] }, { isFailure: false }, 'nothing'],
    ["an old task's failure", { record: { rollout: ROLLING }, tasks: [{ ...OLD, ...FAILED }] }, {}, 'noted'],
    ["a new task's failure", { record: { rollout: ROLLING }, tasks: [FAILED] }, {}, 'counts-against-rollout'],
    ["the loss of a new task's agent", { record: { rollout: ROLLING }, tasks: [GIVEN_UP] }, {}, 'backs-off'],
  ])('judges %s', (_what, given, ending, verdict) => {
    expect(verdictIn('service', given, ending)).toBe(verdict);
  });
});

describe('a batch job', () => {
  const rerun = { record: { executionFirstRun: FIRST_RUN + 1 } };

  test.each<[string, Case, string[]]>([
    ['starts nothing for an instance that succeeded', { outcome: 'succeeded' }, []],
    ['or for one that failed', { outcome: 'failed' }, []],
    ['stops the twin of a task that succeeded', { outcome: 'succeeded', tasks: [{}] }, ['stop 0 surplus']],
    ['lets a task finish on a draining host', { agents: [{ isDraining: true }], tasks: [{}] }, []],
    ['stops a task of an earlier execution', { record: { execution: 2 }, tasks: [{}] }, ['stop 0 replaced']],
    ['marks one that was stopping anyway', { record: { execution: 2 }, tasks: [STOPPING] }, ['stop 0 replaced']],
    ['stops a changed task on a rerun', { ...rerun, tasks: [OLD] }, ['stop 0 replaced']],
    ['keeps an unchanged one', { ...rerun, tasks: [{}] }, []],
  ])('%s', (_what, given, intents) => {
    expect(intentsIn('batch', given)).toEqual(intents);
  });

  test.each<[string, Case, Partial<Ending>, Verdict]>([
    ['a success', { tasks: [SUCCEEDED] }, {}, 'succeeded'],
    ['the success of a superseded task', { ...rerun, tasks: [{ ...OLD, ...SUCCEEDED }] }, {}, 'nothing'],
    ['a failure without retries', { tasks: [FAILED] }, {}, 'failed'],
    ['a failure with a retry left', { job: { retries: 1 }, tasks: [FAILED] }, {}, 'spends-retry'],
    ['a failure beside a twin that runs on', { tasks: [FAILED, {}] }, {}, 'noted'],
    ['our own kill', { tasks: [STOPPING] }, { isFailure: false }, 'nothing'],
    ['an unreachable task', { tasks: [GIVEN_UP] }, {}, 'backs-off'],
    ['one that an operator gave up', { tasks: [GIVEN_UP] }, { isForced: true }, 'failed'],
  ])('judges %s', (_what, given, ending, verdict) => {
    expect(verdictIn('batch', given, ending)).toBe(verdict);
  });
});

// prettier-ignore
test.each<[[number, number][], [number, number][], number]>([
  [[], [[0, 3]], 0],
  [[[0, 3]], [[0, 9]], 4],
  [[[0, 1], [3, 5]], [[0, 5]], 2],
  [[[0, 1], [3, 5]], [[0, 1]], 3],
  [[[0, 1], [3, 5]], [[0, 1], [4, 5]], 3],
])('scaling between %j and %j sweeps from %i', (a, b, first) => {
  expect([firstDifference(a, b), firstDifference(b, a)]).toEqual([first, first]);
});

test('any number is taken out of ranges, whether or not it is in them', () => {
  const numbers = [1, 2, 3, 5, 7, 8];
  for (let number = 0; number <= 9; number++)
    expect(withoutNumber(rangesOf(numbers), number)).toEqual(rangesOf(numbers.filter((one) => one !== number)));
});
