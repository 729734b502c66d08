import { OPERATION_LABELS, OPERATION_NAMES } from '../report/measures.js';
import { ratioOf } from '../report/stats.js';
import * as entrants from './entrants.js';
import { atLeast, atMost, judgeMedian, judgeRatio, judgeValue, under, type Target } from './target.js';

/** Steady growth from nothing would give 1.33. */
const LEVEL = atMost(1.1);
/** A speed trick that gains less does not pay for its code. */
const PAYS = atLeast(1.5);

export const TARGETS = {
  sqlite: {
    summary: '200,000 tasks on 2,000 agents, on SQLite, against the Go peer',
    entrants: [entrants.defaultStorm, entrants.goPeer],
    judge: ([ours, peer]) => [
      judgeRatio('Rate on SQLite against the Go peer', [ours, peer], 'tasksPerSecond', atLeast(3)),
      judgeRatio("The Go peer's CPU a task against ours", [peer, ours], 'cpuUsPerTask', atLeast(3)),
    ],
  },
  postgres: {
    summary: 'the same on PostgreSQL',
    entrants: [entrants.onPostgres, entrants.goPeer],
    judge: (series) => [judgeRatio('Rate on PostgreSQL against the Go peer', series, 'tasksPerSecond', atLeast(2.7))],
  },
  workers: {
    summary: 'main-thread CPU and rate with workers against --workers 0',
    entrants: [entrants.defaultStorm, entrants.withoutWorkers],
    judge: (series) => [
      judgeRatio('Main-thread CPU with workers against none', series, 'mainThreadUsPerTask', atMost(0.75)),
      judgeRatio('Rate with workers against none', series, 'tasksPerSecond', atLeast(0.95)),
    ],
  },
  storms: {
    summary: "the rate of the other storms, against the default one's",
    entrants: [entrants.defaultStorm, ...Object.values(entrants.otherStorms)],
    judge: ([base, ...others]) =>
      Object.keys(entrants.otherStorms).map((name, at) =>
        judgeRatio(`Rate of ${name} against the default storm`, [others[at], base], 'tasksPerSecond', atLeast(0.6)),
      ),
  },
  pools: {
    summary: "the rate of 5,000 jobs in 200 pools, against the default storm's",
    entrants: [entrants.defaultStorm, entrants.pools],
    judge: ([base, pools]) => [
      judgeRatio('Rate with 200 pools against the default storm', [pools, base], 'tasksPerSecond', atLeast(0.7)),
    ],
  },
  example: {
    summary: 'the rate of examples/framework, which has no target',
    entrants: [entrants.example],
    judge: ([series]) => [judgeMedian('Tasks a second of the example framework', series, 'tasksPerSecond', undefined)],
  },
  build: {
    summary: 'building and encoding alone, on one thread, against the Go peer',
    entrants: [entrants.ourBuilding, entrants.goBuilding],
    judge: (series) => [judgeRatio('Building against the Go peer', series, 'tasksPerSecond', atLeast(1.5))],
  },
  tricks: {
    summary: 'the CPU time of the plain libraries against that of the code that goes round them',
    entrants: entrants.tricks,
    judge: (series) =>
      [
        'Building with protobufjs',
        'Sending ACCEPTs with undici',
        'Reading updates with protobufjs',
        'Acknowledging with undici',
      ].map((plain, at) => judgeRatio(`${plain}, CPU a task against ours`, series.slice(2 * at), 'cpuUsPerTask', PAYS)),
  },
  latency: {
    summary: 'offer to ACCEPT at half of full load',
    entrants: [entrants.defaultStorm, entrants.halfLoad],
    judge: ([full, half]) => [
      judgeMedian('Offer to ACCEPT at half load, p99', half, 'acceptP99Ms', atMost(50)),
      judgeRatio('That load against full load', [half, full], 'tasksPerSecond', atLeast(0.45)),
    ],
  },
  api: {
    summary: 'an API read during a full storm',
    entrants: [entrants.otherStorms['api-load']],
    judge: ([series]) => [judgeMedian('API read during a storm, p99', series, 'apiP99Ms', atMost(50))],
  },
  million: {
    summary: '1,000,000 tasks on 5,000 agents',
    entrants: [entrants.defaultStorm, entrants.millionTasks],
    judge: ([base, million]) => [
      judgeRatio('Rate with five times the tasks', [million, base], 'tasksPerSecond', atLeast(0.8)),
      judgeMedian('Memory with five times the tasks', million, 'peakMemoryMiB', atMost(1536)),
    ],
  },
  scaling: {
    summary: 'CPU a task with ten times the agents, and with ten times the jobs',
    entrants: [entrants.defaultStorm, entrants.manyAgents, entrants.someJobs, entrants.manyJobs],
    judge: ([base, manyAgents, someJobs, manyJobs]) => [
      judgeRatio('CPU a task with ten times the agents', [manyAgents, base], 'cpuUsPerTask', atMost(1.5)),
      judgeRatio('CPU a task with ten times the jobs', [manyJobs, someJobs], 'cpuUsPerTask', atMost(1.5)),
    ],
  },
  soak: {
    summary: 'memory and database size over 2,000,000 tasks in successive jobs',
    entrants: [entrants.soak],
    judge: ([series]) => [
      judgeMedian('Memory, last quarter against the third', series, 'memoryGrowth', LEVEL),
      judgeMedian('Database, last quarter against the third', series, 'storeGrowth', LEVEL),
    ],
  },
  record: {
    summary: 'what recording a trace costs',
    entrants: [entrants.defaultStorm, entrants.recording],
    judge: ([base, recording]) => {
      const ratio = ratioOf(recording, base, 'tasksPerSecond');
      return [
        judgeValue('Rate lost to recording', ratio === undefined ? undefined : (1 - ratio) * 100, '%', under(10)),
      ];
    },
  },
  takeover: {
    summary: 'a standby takes over 100,000 running tasks from a killed leader, and from a frozen one',
    entrants: [entrants.takeover],
    judge: ([series]) => [
      judgeMedian("Leader killed to the standby's launch", series, 'takeoverSeconds', atMost(1.5)),
      // The default lease, and a second.
      judgeMedian("Leader frozen to the standby's launch", series, 'frozenTakeoverSeconds', atMost(3.5)),
    ],
  },
  parked: {
    summary: '5,000 jobs that can never fit, on 2,000 agents',
    entrants: [entrants.parked],
    judge: ([series]) => [
      judgeMedian('CPU while nothing fits', series, 'idleCpuPercent', under(5)),
      judgeMedian('Slowest start of a job that fits', series, 'startMs', atMost(1000)),
    ],
  },
  schedules: {
    summary: '10,000 schedules that are due in the same minute',
    entrants: [entrants.schedules],
    judge: ([series]) => [
      judgeMedian('Until every schedule has fired', series, 'firingMs', atMost(5000)),
      judgeMedian('CPU between firings', series, 'restingCpuPercent', under(1)),
    ],
  },
  gang: {
    summary: 'a gang of 512 on 2,000 busy agents starts once there is room',
    entrants: [entrants.gang],
    judge: ([series]) => [judgeMedian('Room freed to the whole gang running', series, 'gangStartMs', atMost(5000))],
  },
  preemption: {
    summary: 'how long choosing victims among 100,000 running tasks holds the event loop',
    entrants: [entrants.preempting],
    judge: ([series]) => [judgeMedian('Choosing victims, longest hold', series, 'victimSearchMs', under(100))],
  },
  stall: {
    summary: 'how long a change to a service of 1,000,000 running tasks holds the event loop',
    entrants: [entrants.stall],
    judge: ([series]) =>
      OPERATION_NAMES.map((name) =>
        judgeMedian(`${OPERATION_LABELS[name]}, longest hold`, series, `${name}HoldMs`, atMost(100)),
      ),
  },
} as const satisfies Record<string, Target>;

export type TargetName = keyof typeof TARGETS;
