// The gangs of a story, and the rules that they keep.
import type { Commands, TaskRecord } from '@paceline/planner';
import { anyPoolKey } from './pool-rules.js';
import { jobWith, OPERATOR, type World } from './world/world.js';

export const GANG_NAMES = ['ring', 'train'];
const START_TIMEOUT_MS = 20_000;
/** The longest that one fault keeps a scheduler from hearing of a member or from killing it, with its repeats. */
const FAULT_REACH_MS = 180_000;
const LOOK_MS = 5000;
/** A scheduler that knows of a lost or late member acts at once. This leaves time for a slow commit. */
const REACTION_MS = 2 * LOOK_MS;
/** For how long a scheduler may wait for a master's word on a late member. */
const ANSWER_PATIENCE_MS = 60_000;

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

/** Whether a scheduler can hear of tasks and store its decisions. */
function canAct({ leader, store }: World) {
  return leader?.engine.status.subscribed === true && !store.isDown && !leader.store.isCutOff;
}

/** The master says nothing of the tasks of an agent that has not come back to it since it took over. */
function isAwaitedByMaster({ mesos }: World, { agentId }: TaskRecord) {
  return mesos.recoveredAgentIds.includes(agentId);
}

/** No part of a gang runs alone beyond its timeout. A task that the master cannot reach cannot be killed, and is excused. */
export function watchGangs(world: World, lastedMs = new Map<string, number>()) {
  const { mesos, store, time, referee } = world;
  const running = mesos.runningTasks().filter(({ job }) => GANG_NAMES.includes(job));
  const stored = running.length > 0 ? [...store.database.tasks.values()] : [];
  const stillMs = new Map<string, number>();
  const forbidBeyond = (mostMs: number, breach: string) => {
    const forMs = lastedMs.get(breach) ?? 0;
    referee.require(forMs < mostMs, breach);
    stillMs.set(breach, forMs + LOOK_MS);
  };
  for (const { taskId, run, env } of running) {
    const own = store.database.tasks.get(run);
    if (!own || own.status.state === 'unreachable' || own.status.state === 'lost') continue;
    const attempt = stored.filter((task) => task.jobId === own.jobId && task.launchedAtMs === own.launchedAtMs);
    referee.require(attempt.length === Number(env.SIZE), `${taskId} was stored without its whole gang`);
    const others = attempt.filter((task) => task !== own && task.status.state !== 'succeeded');

    if (!own.status.stop && canAct(world)) {
      if (others.some(({ status }) => status.ended || status.givenUp || status.stop))
        forbidBeyond(REACTION_MS, `${taskId} was not stopped with its gang`);
      const late = others.filter(({ status }) => status.reached !== 'running');
      const patienceMs = late.some((task) => isAwaitedByMaster(world, task)) ? ANSWER_PATIENCE_MS : 0;
      if (late.length > 0)
        forbidBeyond(START_TIMEOUT_MS + patienceMs + REACTION_MS, `${taskId} outlasted the startTimeout of its gang`);
    }

    const isThere = (task: TaskRecord) => {
      const { state, ended, givenUp } = task.status;
      if (running.some((other) => other.run === task.run)) return true;
      if (ended || givenUp) return false;
      return state === 'unreachable' || state === 'lost' || (state === 'running' && isAwaitedByMaster(world, task));
    };
    if (!others.every(isThere)) forbidBeyond(START_TIMEOUT_MS + FAULT_REACH_MS, `${taskId} runs without its gang`);
  }
  time.after(LOOK_MS, () => watchGangs(world, stillMs));
}
