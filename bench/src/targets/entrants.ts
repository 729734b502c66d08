// The runs that targets are judged by, each at the size that its target names.
import { existsSync } from 'node:fs';
import { findPostgres } from '@paceline/loopback/postgres';
import { counted } from '@paceline/text';
import type { Setup } from '../harness/setup.js';
import type { LoopName } from '../loop.js';
import { EXAMPLE_FRAMEWORK_PATH } from '../paths.js';
import { spreadOf } from '../report/stats.js';
import type { Contender } from '../rounds.js';
import { DEFAULT_SIZE, plainStorm, STORMS, type StormName } from '../storms/catalog.js';
import { exampleContender, goPeerAt, peerContender } from '../storms/peer.js';
import { runStorm } from '../storms/run.js';
import type { Storm, StormSize } from '../storms/storm.js';
import { runGang } from './gang.js';
import { runAtRate } from './half-load.js';
import { timeGoBuilding, timeLoop } from './loops.js';
import { runParked } from './parked.js';
import { runPreempting } from './preempting.js';
import { runSchedules } from './schedules.js';
import { runSoak } from './soak.js';
import { runStall } from './stall.js';
import { runTakeover } from './takeover.js';
import type { Entrant, TargetContext } from './target.js';

const BUILT_TASKS = 2_000_000;
/** Of a trick's tasks, this many more come first and are not timed. */
const WARM_UP_SHARE = 0.25;
/** The scheduler holds an offer for 2 s and then refuses it for a minute, so this sees each agent offered again. */
const PARKED_WINDOW_MS = 65_000;

function sizeOf({ scaled }: TargetContext, changes: Partial<StormSize> = {}): StormSize {
  const { tasks, agents, jobs, seed } = { ...DEFAULT_SIZE, ...changes };
  return { tasks: scaled(tasks), agents: scaled(agents), jobs: jobs && scaled(jobs), seed };
}

function storming(context: TargetContext, name: string, storm: Storm, changes: Partial<Setup> = {}): Contender {
  const options = { ...context, setup: { ...context.setup, ...changes } };
  return { name, run: (scope) => runStorm(scope, storm, options) };
}

function withSetup(name: string, changes: Partial<Setup>): Entrant {
  return (context) => storming(context, name, plainStorm(sizeOf(context)), changes);
}

function withSize(name: string, changes: Partial<StormSize>): Entrant {
  return (context) => storming(context, name, plainStorm(sizeOf(context, changes)));
}

function named(name: StormName): Entrant {
  return (context) => storming(context, `Storm ${name}`, STORMS[name].plan(sizeOf(context)));
}

/** The plain way, and then ours. */
function trick(name: string, loops: readonly [LoopName, LoopName], tasks: number): Entrant[] {
  return loops.map((loop, at) => ({ scaled }) => ({
    name: `${name}, ${at === 0 ? 'plain' : 'ours'}`,
    run: (scope) => timeLoop(scope, loop, scaled(tasks), scaled(tasks * WARM_UP_SHARE)),
  }));
}

export const defaultStorm: Entrant = (context) => ({
  name: 'Default storm',
  async run(scope) {
    const round = await runStorm(scope, plainStorm(sizeOf(context)), context);
    if (round.figures.tasksPerSecond !== undefined) context.fullRates.push(round.figures.tasksPerSecond);
    return round;
  },
});

export const withoutWorkers = withSetup('--workers 0', { workers: 0 });
export const recording = withSetup('Recording', { record: true });
export const millionTasks = withSize('Five times the tasks', { tasks: 1_000_000, agents: 5000 });
export const manyAgents = withSize('Ten times the agents', { agents: 20_000 });
export const someJobs = withSize('Jobs of 400 tasks', { jobs: 500 });
export const manyJobs = withSize('Jobs of 40 tasks', { jobs: 5000 });

export const onPostgres: Entrant = (context) =>
  findPostgres() === undefined ? undefined : withSetup('On PostgreSQL', { store: 'postgres' })(context);

export const pools = named('pools');

export const otherStorms: Readonly<Record<Exclude<StormName, 'huge-job' | 'pools'>, Entrant>> = {
  'small-jobs': named('small-jobs'),
  rescinds: named('rescinds'),
  fragmented: named('fragmented'),
  constraints: named('constraints'),
  failover: named('failover'),
  'api-load': named('api-load'),
};

export const example: Entrant = (context) =>
  existsSync(EXAMPLE_FRAMEWORK_PATH) ? exampleContender(plainStorm(sizeOf(context)), context.patienceMs) : undefined;

export const goPeer: Entrant = (context) =>
  context.goPeerPath === undefined
    ? undefined
    : peerContender(goPeerAt(context.goPeerPath), plainStorm(sizeOf(context)), context.patienceMs);

export const tricks = [
  ...trick('Building', ['plainBuilding', 'building'], 100_000),
  ...trick('Sending ACCEPTs', ['plainAccepts', 'accepts'], 128_000),
  ...trick('Reading updates', ['plainUpdates', 'updates'], 100_000),
  ...trick('Acknowledging', ['plainAcks', 'acks'], 12_000),
];

export const ourBuilding: Entrant = ({ scaled }) => ({
  name: 'Building',
  run: (scope) => timeLoop(scope, 'building', scaled(BUILT_TASKS)),
});

export const goBuilding: Entrant = ({ scaled, goPeerPath }) =>
  goPeerPath === undefined
    ? undefined
    : { name: 'Go peer, building', isPeer: true, run: () => timeGoBuilding(goPeerPath, scaled(BUILT_TASKS)) };

/** It follows `defaultStorm`, which finds what full load is. */
export const halfLoad: Entrant = (context) => ({
  name: 'Half load',
  run: (scope) => runAtRate(scope, sizeOf(context), (spreadOf(context.fullRates)?.median ?? NaN) / 2, context),
});

export const soak: Entrant = (context) => ({
  name: 'Successive jobs',
  maxRounds: 1,
  run: (scope) => runSoak(scope, { ...sizeOf(context, { tasks: 2_000_000 }), jobs: 20 }, context),
});

export const takeover: Entrant = (context) => {
  const tasks = context.scaled(100_000);
  const name = `Takeover of ${counted(tasks, 'task')}`;
  return findPostgres() === undefined ? undefined : { name, run: (scope) => runTakeover(scope, tasks, context) };
};

export const parked: Entrant = (context) => {
  const size = { jobs: context.scaled(5000), agents: context.scaled(2000), windowMs: context.scaled(PARKED_WINDOW_MS) };
  return { name: counted(size.jobs, 'parked job'), maxRounds: 1, run: (scope) => runParked(scope, size, context) };
};

export const schedules: Entrant = (context) => {
  const count = context.scaled(10_000);
  return { name: counted(count, 'schedule'), maxRounds: 1, run: (scope) => runSchedules(scope, count, context) };
};

export const stall: Entrant = (context) => {
  const tasks = context.scaled(1_000_000);
  return {
    name: `A service of ${counted(tasks, 'task')}`,
    maxRounds: 1,
    run: (scope) => runStall(scope, tasks, context),
  };
};

export const gang: Entrant = (context) => {
  const [agents, size] = [context.scaled(2000), Math.min(512, context.scaled(512))];
  const name = `A gang of ${size} on ${counted(agents, 'agent')}`;
  return { name, run: (scope) => runGang(scope, agents, size, context) };
};

export const preempting: Entrant = (context) => {
  const tasks = context.scaled(100_000);
  return { name: `Preempting among ${counted(tasks, 'task')}`, run: (scope) => runPreempting(scope, tasks, context) };
};

export const NEED_GO: ReadonlySet<Entrant> = new Set([goPeer, goBuilding]);
export const NEED_POSTGRES: ReadonlySet<Entrant> = new Set([onPostgres, takeover]);
