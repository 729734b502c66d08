// In some stories agents have disks, and users run databases on them beside another framework's data.
import { FRAMEWORK_LABEL, VOLUME_LABEL } from '@paceline/core';
import type { Commands } from '@paceline/planner';
import { parseTaskId } from '@paceline/taskbuilder';
import { anyPoolKey } from './pool-rules.js';
import { HALF_RESERVED, RESERVED_ROLE } from './reservation-story.js';
import { jobWith, OPERATOR, type World } from './world/world.js';

export const STORING_EVERY = 4;
const DATABASES = ['db', 'queue'];
const DATA = { name: 'data', path: 'data', size: 100 };
const LOG = { name: 'log', path: 'log', size: 50 };
const THEIRS = { [FRAMEWORK_LABEL]: 'another', [VOLUME_LABEL]: 'theirs' };

/** Some have disk that is set aside for the role, and some give no feedback on operations. */
export const agentWithDisk = (at: number) => ({
  resources: HALF_RESERVED.replace('disk:500', 'disk:5000').replace('disk(prod):500', `disk(prod):${at % 2 ? 1 : 300}`),
  operationFeedback: at % 3 !== 2,
});

export function plantForeignData({ mesos }: World) {
  const theirs = { agent: mesos.agentIdOn('host-1'), role: RESERVED_ROLE, labels: THEIRS };
  mesos.faults.reserve({ ...theirs, resources: 'disk:200', persistenceId: 'theirs', containerPath: 'data' });
  mesos.faults.reserve({ ...theirs, resources: 'mem:64;disk:200' });
}

const volumesOf = ({ views }: World) => views.volumes({ limit: 1000 }).items;
const anyDatabase = ({ chance }: World) => chance.oneOf(DATABASES);

function submitDatabase(commands: Commands, world: World) {
  const { chance, views } = world;
  const name = anyDatabase(world);
  const pool = views.poolOfJob(name);
  const spec = jobWith({
    name,
    role: RESERVED_ROLE,
    ...(pool && chance.happens(0.9) ? { pool } : anyPoolKey(world)),
    instances: chance.between(1, 3),
    persistentVolumes: chance.oneOf([[DATA], [DATA], [DATA], [DATA, LOG], [LOG, { ...DATA, path: 'db' }]]),
    resources: { cpus: 1, mem: chance.oneOf([64, 64, 96, 128]) },
    command: chance.happens(0.15) ? 'exit 1' : 'sleep 1000000',
    env: { RELEASE: String(chance.between(1, 2)) },
    ports: [{ name: 'sql' }],
    update: { deadline: '1m', autoRollback: chance.happens(0.7) },
    backoff: { initial: '1s', max: '10s' },
  });
  world.plan(spec);
  return commands.submit(spec, OPERATOR);
}

export function destroyVolume(commands: Commands, { referee }: World, id: string, forget = false) {
  const volume = commands.destroyVolume(id, { forget });
  referee.volumes[forget ? 'forgotten' : 'destroyed'].add(id);
  if (forget) referee.noteForce(({ job, instance }) => job === volume.job && instance === volume.instance);
  return volume;
}

function destroyAnyVolume(commands: Commands, world: World) {
  const all = volumesOf(world);
  const idle = all.filter(({ taskId }) => !taskId);
  if (all.length === 0) return;
  destroyVolume(commands, world, world.chance.oneOf(idle.length > 0 ? idle : all).id, world.chance.happens(0.25));
}

export const VOLUME_ACTIONS: ((commands: Commands, world: World) => unknown)[] = [
  ...Array(5).fill(submitDatabase),
  destroyAnyVolume,
  destroyAnyVolume,
  (commands, world) => commands.scale(anyDatabase(world), world.chance.between(0, 3), OPERATOR),
  (commands, world) => commands[world.chance.oneOf(['stop', 'delete'] as const)](anyDatabase(world), OPERATOR),
  (commands, world) => commands[world.chance.oneOf(['start', 'restart'] as const)](anyDatabase(world), OPERATOR),
  (commands, world) => commands.rollBack(anyDatabase(world), undefined, OPERATOR),
  (_commands, world) => world.views.why(anyDatabase(world)),
];

/** The leader dies as its next operation leaves, whether or not that arrives. */
function crashAtNextOperation({ network, chance, time, leader }: World) {
  const { fateOf } = network;
  const fate = chance.oneOf(['delivered', 'failed', 'late'] as const);
  const crashing: typeof fateOf = (call) => {
    if (call.operations.length === 0 || call.launched.length > 0) return fateOf(call);
    network.fateOf = fateOf;
    time.after(0, () => leader?.clock.die());
    return fate;
  };
  network.fateOf = crashing;
  time.after(20_000, () => network.fateOf === crashing && (network.fateOf = () => 'delivered'));
}

export const VOLUME_FAULTS: ((world: World) => void)[] = [
  crashAtNextOperation,
  crashAtNextOperation,
  ({ mesos, chance }) => void mesos.faults.failOperations({ count: chance.between(1, 3) }),
  ({ mesos, time }) => {
    mesos.faults.delayOperations({ delayMs: 8000 });
    time.after(20_000, () => mesos.faults.delayOperations({ delayMs: 0 }));
  },
];

/** An operator gives up the volumes that went with their agent's disks, and no others. */
export function forgetLostVolumes(commands: Commands, world: World) {
  const there = new Set(world.mesos.volumes().map(({ persistenceId }) => persistenceId));
  for (const { id, state, agentId, taskId } of volumesOf(world)) {
    const isLost = !there.has(id) && (state === 'attached' || state === 'detached' || !world.views.agent(agentId));
    const mayRun = taskId && !world.store.database.tasks.get(parseTaskId(taskId)!.run)?.status.givenUp;
    if (isLost && state !== 'creating' && !mayRun) destroyVolume(commands, world, id, true);
  }
}

/** Every volume of ours is listed, and beside them only what runs is reserved. */
export function findLeak(world: World) {
  const listed = volumesOf(world);
  const unfinished = listed.find(({ state }) => state === 'creating' || state === 'destroying');
  if (unfinished) return `a volume is still ${unfinished.state}: ${JSON.stringify(unfinished)}`;
  const volumes = world.mesos.volumes();
  const unlisted = volumes.find(
    ({ persistenceId }) => ![...listed, { id: 'theirs' }].some(({ id }) => id === persistenceId),
  );
  if (unlisted) return `the volume ${unlisted.persistenceId} has leaked`;
  const running = world.mesos.runningTasks();
  const reservedMem = new Map<string, number>();
  for (const { labels, persistenceId, name, amount } of world.mesos.reservations()) {
    const id = labels[VOLUME_LABEL];
    if (persistenceId || id === undefined || id === 'theirs') continue;
    const task = running.find(({ job, instance }) => id.startsWith(`${job}.${instance}.`));
    if (!task || name === 'disk') return `${amount} ${name} stay reserved for ${id}`;
    const mem = (reservedMem.get(task.taskId) ?? 0) + (name === 'mem' ? amount : 0);
    reservedMem.set(task.taskId, mem);
    if (mem > world.views.job(task.job).spec.resources.mem || (name === 'cpus' && amount > 1))
      return `too much ${name} is reserved for ${id}`;
  }
  return undefined;
}
