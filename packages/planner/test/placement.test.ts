import { describe, expect, test } from 'vitest';
import * as commonAgentFilters from '../src/placement/agent-filters.js';
import { chooseAgentsToEarmark } from '../src/placement/earmarks/choice.js';
import { Earmark } from '../src/placement/earmarks/earmark.js';
import { learnValues } from '../src/placement/fit.js';
import { canHoldVolumes } from '../src/placement/homes/first-home.js';
import * as commonOfferFilters from '../src/placement/offer-filters.js';
import { keepsOneToAnAgent } from '../src/placement/own-agents.js';
import { PendingGroup } from '../src/placement/pending-group.js';
import { byAge, byPriority, byShare, fewestOfTheJob, mayLaunch, STACK } from '../src/placement/stack.js';
import { NOW_MS, setUp, UNREACHABLE, type Setting, type TaskPlan } from './fixture.js';

const agentFilters = { ...commonAgentFilters, keepsOneToAnAgent };
const offerFilters = { ...commonOfferFilters, canHoldVolumes };

type Case = Setting & {
  tasks?: TaskPlan[];
  isSurge?: boolean;
  waitedMs?: number;
  /** The priority of another job that the first agent is earmarked for, and whether that one backs off. */
  earmarkedAt?: number;
  isBackingOff?: boolean;
  /** The job has just failed on the first agent. */
  avoidance?: { strikes: number; leastBadness: number; mayWaitForRoom?: boolean };
};

/** Everything is asked about the first agent, which offers all that it has. */
function ask({ tasks = [], isSurge, waitedMs = 0, earmarkedAt, isBackingOff, avoidance, ...setting }: Case) {
  const { owners, job, agents, addTask } = setUp(setting);
  for (const task of tasks) addTask(task);
  const { placement: around } = owners;
  const template = isSurge ? job.target.common.asSurge() : job.target.common;
  const group = new PendingGroup(job, template, around.work.constraintsOf(job), 7, NOW_MS - waitedMs);
  const agent = agents[0]!;
  learnValues(group, around);
  const earmarks = (earmarkedAt === undefined ? [] : [ask({ job: { priority: earmarkedAt } }).group]).map((other) =>
    Object.assign(new Earmark('priority', other, agent, 0), { group: isBackingOff ? undefined : other }),
  );
  for (const earmark of earmarks) earmark.job.pool = job.pool;
  const setback = { atMs: NOW_MS, strikes: avoidance?.strikes, relapses: 0 };
  group.avoidance = avoidance && { ...avoidance, setbacks: new Map([[agent, setback]]) };
  const room = agent.roomOf(agent.info.capacity);
  const access = isBackingOff ? 'surplus' : 'earmarked';
  const offers = { agent, role: '*', room, access, earmarks, isOnGpuAgent: agent.hasGpus, ticket: 0, sizes: [] };
  return { owners, group, agent, agents, offers, around };
}

const constrained = (...constraint: unknown[]) => ({ job: { constraints: [constraint] } });
const RACKS = { agents: [{ rack: 'a' }, { rack: 'b' }] };
const WRITING = {
  job: { container: { type: 'mesos', volumes: [{ hostPath: '/srv/db', containerPath: 'db', mode: 'rw' }] } },
};

/** A number is the count of tasks, and a text is the obstacle that goes with a count of 0. */
type Row = [what: string, given: Case, answer: number | string];

const AGENT_FILTERS: Record<keyof typeof agentFilters, Row[]> = {
  takesTasks: [
    ['an agent that is up', {}, Infinity],
    ['a draining one', { agents: [{ isDraining: true }] }, 'being drained'],
    ['an inactive one', { agents: [{ isActive: false }] }, 'not active in Mesos'],
  ],
  isInRegion: [
    ["the master's region", {}, Infinity],
    ['another region', { agents: [{ region: 'far' }] }, "outside the master's region"],
    [
      'another region that the job names',
      { agents: [{ region: 'far' }], ...constrained('@region', 'IS', 'far') },
      Infinity,
    ],
  ],
  meetsFixedConstraints: [
    ['a match', constrained('rack', 'LIKE', '[ab]'), Infinity],
    ['no match', constrained('rack', 'UNLIKE', 'a'), 'ruled out by rack UNLIKE a'],
    ['a missing attribute', constrained('row', 'IS', '1'), 'ruled out by row IS 1'],
  ],
  isLargeEnough: [
    ['an agent that could hold it', { job: { resources: { cpus: 8 } } }, Infinity],
    ['one that never could', { job: { resources: { cpus: 9 } } }, 'too small for the cpus'],
    ["one that is another role's", { agents: [{ reservedFor: 'other' }] }, 'reserved for another role'],
  ],
  meetsCountingConstraints: [
    ['UNIQUE on a free host', constrained('hostname', 'UNIQUE'), 1],
    ['UNIQUE on a taken host', { ...constrained('hostname', 'UNIQUE'), tasks: [{}] }, 'hostname UNIQUE'],
    ['MAX_PER, partly used', { ...constrained('rack', 'MAX_PER', 3), tasks: [{}] }, 2],
    ['CLUSTER beside its tasks', { ...RACKS, ...constrained('rack', 'CLUSTER'), tasks: [{}] }, Infinity],
    ['CLUSTER away from them', { ...RACKS, ...constrained('rack', 'CLUSTER'), tasks: [{ on: 1 }] }, 'rack CLUSTER'],
    [
      'CLUSTER away from old ones',
      { ...RACKS, ...constrained('rack', 'CLUSTER'), tasks: [{ on: 1, version: 1 }] },
      Infinity,
    ],
    ['GROUP_BY on the emptier rack', { ...RACKS, ...constrained('rack', 'GROUP_BY'), tasks: [{ on: 1 }] }, 1],
    ['GROUP_BY on the fuller rack', { ...RACKS, ...constrained('rack', 'GROUP_BY'), tasks: [{}] }, 'rack GROUP_BY'],
  ],
  keepsOneToAnAgent: [
    ['a job that is no daemon', { tasks: [{}] }, Infinity],
    ['a daemon without an instance there', { job: { kind: 'daemon', instances: undefined } }, 'the daemon'],
  ],
  keepsDirectoriesApart: [
    ['a job that writes none', { tasks: [{ status: UNREACHABLE }] }, Infinity],
    ['another instance beside a writer', { ...WRITING, tasks: [{}] }, Infinity],
    ['a surge beside a writer', { ...WRITING, isSurge: true, tasks: [{}] }, 'writes the same hostPath'],
    ['a surge on another host', { ...WRITING, ...RACKS, isSurge: true, tasks: [{ on: 1 }] }, Infinity],
    ['any task beside a writer in doubt', { ...WRITING, tasks: [{ status: UNREACHABLE }] }, 'writes the same hostPath'],
  ],
};

const withVolume = (type: string) => ({
  job: { role: 'db', persistentVolumes: [{ name: 'data', path: 'data', size: 64, type }] },
});
const MIXED = { agents: [{ gpus: 1 }, {}] };

const OFFER_FILTERS: Record<Exclude<keyof typeof offerFilters, 'mayUseGpuAgentsAtMs'>, Row[]> = {
  isOfferedToRole: [
    ['a job of any role', {}, Infinity],
    ['a job of another role', { job: { role: 'prod' } }, 'offered only to other roles'],
  ],
  sparesGpus: [
    ['new work without GPUs', MIXED, 'kept for GPU work'],
    ['work that has waited', { ...MIXED, waitedMs: 1500 }, Infinity],
    ['work with GPUs', { ...MIXED, job: { resources: { cpus: 1, gpus: 1 } } }, Infinity],
    ['a cluster of only GPU agents', { agents: [{ gpus: 1 }] }, Infinity],
  ],
  avoidsFailures: [
    ['a job that has not failed', {}, Infinity],
    ['a better agent with room', { avoidance: { strikes: 1, leastBadness: 0 } }, 'avoided'],
    ['one that has not offered it', { avoidance: { strikes: 1, leastBadness: 0 }, waitedMs: 3000 }, Infinity],
    ['no better agent', { avoidance: { strikes: 1, leastBadness: 2, mayWaitForRoom: true } }, Infinity],
    ['one that will have room', { avoidance: { strikes: 2, leastBadness: 3, mayWaitForRoom: true } }, 'avoided'],
  ],
  isNotEarmarked: [
    ['no earmark', {}, Infinity],
    ['an earmark of the same priority', { earmarkedAt: 0 }, 'earmarked for other work'],
    ['what an instance that backs off can spare', { earmarkedAt: 0, isBackingOff: true }, 7],
    ['work of a higher priority', { earmarkedAt: 0, job: { priority: 1 } }, Infinity],
  ],
  canHoldVolumes: [
    ['a job without volumes', {}, Infinity],
    ['a volume on the root disk', withVolume('root'), 1],
    ['a volume that needs a disk of its own', withVolume('mount'), 'without'],
  ],
  hasRoom: [
    ['room for several', { job: { resources: { cpus: 3 } } }, 2],
    ['too little', { job: { resources: { cpus: 1, mem: 5000 } } }, 'short of free mem'],
  ],
};

describe.each([
  ...Object.entries(AGENT_FILTERS).map(([name, rows]) => [name, agentFilters[name], 'agent', rows] as const),
  ...Object.entries(OFFER_FILTERS).map(([name, rows]) => [name, offerFilters[name], 'offers', rows] as const),
])('the filter %s', (_name, filter, where, rows) => {
  test.each(rows)('%s', (_what, given, answer) => {
    const asked = ask(given);
    const question = [asked.group, asked[where], asked.around];
    const count = filter.count(...question);
    expect(count || filter.explain(...question).obstacle).toEqual(
      typeof answer === 'string' ? expect.stringContaining(answer) : answer,
    );
  });
});

test('every filter of the stack has a table', () => {
  const tested = Object.keys({ ...AGENT_FILTERS, ...OFFER_FILTERS }).map(
    (name) => agentFilters[name] ?? offerFilters[name],
  );
  expect(new Set([...STACK.agentFilters, ...STACK.neighbourFilters, ...STACK.offerFilters])).toEqual(new Set(tested));
});

test.each<[string, Case, number]>([
  ['an agent without tasks of the job', { ...RACKS, tasks: [{ on: 1 }] }, 0],
  ['one with two', { tasks: [{}, { instance: 1 }] }, 2],
  ['one with two, for a job that packs', { job: { placement: 'pack' }, tasks: [{}, { instance: 1 }] }, 0],
])('the scorer gives %s', (_what, given, score) => {
  const { group, offers } = ask(given);
  expect(fewestOfTheJob(group, offers)).toBe(score);
});

const ROLLING = { kind: 'update', state: 'rolling', fromVersion: 1, startedAtMs: 0, baseline: 0, failures: 0 } as const;

test.each<[string, typeof byAge, Case, number]>([
  ['a higher priority first', byPriority, { job: { priority: 5 } }, -5],
  ['the job that holds the fewest cpus first', byShare, { tasks: [{}, { instance: 1 }] }, 2000],
  ['a rollout before that', byShare, { record: { rollout: ROLLING }, tasks: [{}] }, -1],
  ['the earliest first', byAge, {}, 7],
])('the queue takes %s', (_what, order, given, rank) => {
  const { group, around } = ask(given);
  expect(order(group, around)).toBe(rank);
});

test.each([
  ['RUNNING', 'update', true],
  ['STOPPED', 'rollback', false],
  ['PROTECTED', 'update', false],
  ['PROTECTED', 'rollback', true],
] as const)('whether a %s fleet admits the work of a rollout of kind %s', (status, kind, isAdmitted) => {
  const { owners, group, around } = ask({ record: { rollout: { ...ROLLING, kind } } });
  owners.controls.setFleetStatus(status);
  expect(mayLaunch(group, around)).toBe(isAdmitted);
});

test.each<[string, Case, number]>([
  [
    'the agent where the smallest share of the tasks must end',
    {
      agents: [{ cpus: 1 }, { cpus: 2 }],
      job: { kind: 'batch' },
      tasks: [{}, { instance: 1, on: 1 }, { instance: 2, on: 1 }],
    },
    1,
  ],
  ['none that has only services, which never end', { ...RACKS, tasks: [{}, { instance: 1, on: 1 }] }, -1],
])('starving work earmarks %s', (_what, given, at) => {
  const { group, agents, around } = ask(given);
  expect(chooseAgentsToEarmark(group, agents, around)[0]).toBe(agents[at]);
});
