// What users do with daemons in a story, and the rules that daemons must keep.
import type { Commands, JobView } from '@paceline/planner';
import { anyPoolKey } from './pool-rules.js';
import { jobWith, OPERATOR, type World } from './world/world.js';

export const DAEMON = 'logs';

const RACKS = [undefined, undefined, 'r0', 'r1|r2', 'r9'];

function submitDaemon(commands: Commands, world: World) {
  const { chance } = world;
  const racks = chance.oneOf(RACKS);
  const spec = jobWith({
    name: DAEMON,
    kind: 'daemon',

    ...anyPoolKey(world),
    command: chance.happens(0.2) ? 'exit 1' : 'sleep 1000000',
    env: { RELEASE: String(chance.between(1, 3)) },
    constraints: racks ? [['rack', 'LIKE', racks]] : [],
    update: {
      deadline: '1m',
      maxUnavailable: world.mesos.hostnames.length > 100 ? '25%' : chance.oneOf([1, 2, '50%']),
      autoRollback: chance.happens(0.7),
    },
    backoff: { initial: '1s', max: '10s' },
    ...(chance.happens(0.3) && { ports: [{ name: 'metrics', port: 9100 }] }),
  });
  world.plan(spec);
  return commands.submit(spec, OPERATOR);
}

export const DAEMON_ACTIONS = [submitDaemon, submitDaemon];

/** It goes by the tasks that really run. */
export function checkOneDaemonTaskToAnAgent({ mesos, store, referee }: World) {
  const seen = new Map<string, string>();
  for (const { job, run, hostname, taskId } of mesos.runningTasks()) {
    if (job !== DAEMON) continue;
    // A task of a deleted daemon may return beside that of a new one with the same name.
    const key = `${store.database.tasks.get(run)?.jobId} ${hostname}`;
    referee.require(!seen.has(key), `${taskId} runs beside ${seen.get(key)} on ${hostname}`);
    seen.set(key, taskId);
  }
}

/** How many tasks the job should have once every agent is back. */
export function countWanted({ kind, spec }: JobView, { mesos }: World) {
  if (kind !== 'daemon') return spec.instances;
  const racks = spec.constraints?.[0]?.[2]?.toString().split('|');
  return mesos.hostnames.filter((_, at) => racks?.includes(`r${at % 3}`) ?? true).length;
}
