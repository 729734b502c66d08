// The gangs of a story, and the rules that they keep.
import type { Commands } from '@paceline/planner';
import { anyPoolKey } from './pool-rules.js';
import { jobWith, OPERATOR, type World } from './world/world.js';

export const GANG_NAMES = ['ring', 'train'];
const START_TIMEOUT_MS = 20_000;
/** The longest that one fault keeps a scheduler from hearing of a member or from killing it, with its repeats. */
const FAULT_REACH_MS = 180_000;

function submitGang(commands: Commands, world: World) {
  const { chance } = world;
  const ofKind = chance.happens(0.5)
    ? { name: 'ring', env: { RELEASE: String(chance.between(1, 2)) }, update: { deadline: '1m' }, preemptible: true }
    : {
        name: 'train',
        kind: 'batch',
        command: chance.oneOf(['sleep 1', 'sleep 20', 'exit 1']),
        retries: chance.between(0, 2),
      };
  const spec = jobWith({
    ...ofKind,
    ...anyPoolKey(world),
    gang: { startTimeout: `${START_TIMEOUT_MS}ms` },
    instances: chance.between(2, 4),
    priority: chance.between(-1, 1),
    backoff: { max: '10s' },
    constraints: chance.oneOf([[], [['hostname', 'UNIQUE']], [['rack', 'GROUP_BY']], [['rack', 'CLUSTER']]]),
    ports: [{ name: 'talk' }],
    launchEnv: { SIZE: 'gangSize', ATTEMPT: 'gangAttempt', PEERS: 'peers:talk' },
  });
  return commands.submit(spec, { ...OPERATOR, start: true, rerun: 'all' });
}

export const GANG_ACTIONS = [
  submitGang,
  submitGang,
  submitGang,
  (_commands: Commands, { mesos, chance }: World) =>
    mesos.faults.spoilAccept({ skip: chance.between(0, 3), manner: chance.oneOf(['lose', 'rescind'] as const) }),
];

/** No part of a gang runs alone beyond its timeout. A task that the master cannot reach cannot be killed, and is excused. */
export function watchGangs(world: World, aloneSinceMs = new Map<string, number>()) {
  const { mesos, store, time, referee } = world;
  const running = mesos.runningTasks().filter(({ job }) => GANG_NAMES.includes(job));
  const stored = running.length > 0 ? [...store.database.tasks.values()] : [];
  const stillAlone = new Map<string, number>();
  for (const { taskId, run, env } of running) {
    const own = store.database.tasks.get(run);
    if (!own || own.status.state === 'unreachable' || own.status.state === 'lost') continue;
    const attempt = stored.filter((task) => task.jobId === own.jobId && task.launchedAtMs === own.launchedAtMs);
    referee.require(attempt.length === Number(env.SIZE), `${taskId} was stored without its whole gang`);
    const isThere = ({ status: { state, ended, givenUp } }: typeof own) =>
      state === 'succeeded' || (!ended && !givenUp && (state === 'unreachable' || state === 'lost'));
    if (attempt.every((task) => isThere(task) || running.some((other) => other.run === task.run))) continue;
    const sinceMs = aloneSinceMs.get(taskId) ?? time.nowMs;
    stillAlone.set(taskId, sinceMs);
    referee.require(time.nowMs < sinceMs + START_TIMEOUT_MS + FAULT_REACH_MS, `${taskId} runs without its gang`);
  }
  time.after(5000, () => watchGangs(world, stillAlone));
}
