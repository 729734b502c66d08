// The pools of a story, what operators do to them, and what must be true of them once it has settled.
import type { Commands } from '@paceline/planner';
import { jobWith, OPERATOR, type World } from './world/world.js';

/** Enough for every service of a story and its surges, with some left for batch jobs. */
const SERVICES_CPUS = 24;

/** `ops` is a leaf until somebody gives it a child. */
const NAMES = ['default', 'eng', 'eng.web', 'eng.ml', 'ops', 'ops.night'];

function anyPool({ chance }: World, name: string) {
  const limit = chance.oneOf([{}, {}, { cpus: 3 }, { cpus: 8 }, { cpus: 30 }, { cpus: 12, mem: 384 }]);
  const reservation = { cpus: name.includes('.') ? chance.between(0, 1) : 2 };
  return { name, limit, reservation, share: chance.between(1, 3) };
}

export function setFirstPools(commands: Commands, world: World) {
  return commands.setPools(['eng.web', 'eng.ml', 'eng', 'ops'].map((name) => anyPool(world, name)));
}

/** Mostly a pool that takes jobs. In a story without pools, it is always the default. */
export function anyPoolKey({ chance, views }: World) {
  const pools = views.pools({ limit: 100 }).items;
  if (pools.length === 1) return {};
  const names = chance.happens(0.05) ? NAMES : pools.filter(({ children }) => children === 0).map(({ name }) => name);
  return { pool: chance.oneOf(names) };
}

function inPools(act: (commands: Commands, world: World) => unknown) {
  return (commands: Commands, world: World) => world.views.pools({ limit: 2 }).items.length > 1 && act(commands, world);
}

export const POOL_ACTIONS = [
  inPools((commands, world) => commands.setPools([anyPool(world, world.chance.oneOf(NAMES))])),
  inPools((commands, world) => commands.deletePool(world.chance.oneOf(NAMES))),
  inPools((commands, world) => {
    const jobs = world.views.jobs({ limit: 100 }).items;
    if (jobs.length === 0) return;
    const { spec } = world.views.job(world.chance.oneOf(jobs).name);
    const moved = jobWith({ ...spec, ...anyPoolKey(world) });
    world.plan(moved);
    return commands.submit(moved, OPERATOR);
  }),
];

/** The limits stay, so work that one of them has stopped must wake by itself. */
export function raiseTightLimits(commands: Commands, { views }: World) {
  const jobs = views.jobs({ limit: 100 }).items.map(({ name }) => views.job(name));
  // A daemon is as large as the cluster, and a gang starts only whole, so their room comes on top.
  const ampleCpusOf = (pool: string) =>
    jobs
      .filter((job) => (job.kind === 'daemon' || job.gang) && `${job.pool}.`.startsWith(`${pool}.`))
      .reduce((sum, { instances }) => sum + instances, SERVICES_CPUS);
  const tight = views.pools({ limit: 100 }).items.filter(({ name, limit }) => limit.cpus < ampleCpusOf(name));
  commands.setPools(tight.map(({ name, spec }) => ({ ...spec, limit: { cpus: ampleCpusOf(name) } })));
}

/** Each task that is left by then has one cpu. */
export function findMiscountedPool({ views, mesos }: World) {
  const running = mesos.runningTasks();
  const miscounted = views.pools({ limit: 100 }).items.find(({ name, used, tasks }) => {
    const own = running.filter(({ job }) => `${views.job(job).pool}.`.startsWith(`${name}.`));
    return used.cpus !== own.length || tasks !== own.length;
  });
  return miscounted && `a pool's usage is off: ${JSON.stringify(miscounted)}`;
}
