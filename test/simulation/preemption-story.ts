// What a story with preemption adds: work that fills the cluster, work that needs its room, and the last verdict.
import type { Commands } from '@paceline/planner';
import { anyPoolKey } from './pool-rules.js';
import { jobWith, OPERATOR, type World } from './world/world.js';

const NAMES = ['filler', 'spare', 'urgent'];
/** The longest that a fault lasts, and then that a rival holds what it took. */
const FAULT_REACH_MS = 90_000;

export function submitFiller(commands: Commands, world: World) {
  const { chance } = world;
  const spec = jobWith({
    name: 'filler',
    kind: 'batch',
    ...(chance.happens(0.3) && anyPoolKey(world)),
    instances: 56,
    retries: 1,
    priority: -1,
    resources: { cpus: 2, mem: 64 },
    command: 'slow-to-stop',
    disruption: chance.oneOf([{}, {}, { minRuntime: '10s' }, { maxUnavailable: '40%' }]),
  });
  return commands.submit(spec, { ...OPERATOR, start: true });
}

export function submitSpare(commands: Commands, { chance }: World) {
  const disruption = chance.oneOf([{}, { maxUnavailable: 2 }, { maxUnavailable: '50%' }]);
  const fields = {
    name: 'spare',
    instances: 6,
    priority: -2,
    preemptible: true,
    killDelay: '2s',
    resources: { cpus: 3, mem: 64 },
  };
  return commands.submit(jobWith({ ...fields, disruption, env: { RELEASE: String(chance.between(1, 2)) } }), OPERATOR);
}

function submitUrgent(commands: Commands, world: World) {
  const { chance } = world;
  const spec = jobWith({
    name: 'urgent',
    ...(chance.happens(0.3) && anyPoolKey(world)),
    instances: chance.between(1, 4),
    priority: 2,
    killDelay: '2s',
    resources: { cpus: chance.oneOf([2, 5]), mem: 64 },
    constraints: chance.oneOf([[], [], [['hostname', 'UNIQUE']], [['rack', 'GROUP_BY']]]),
  });
  world.plan(spec);
  return commands.submit(spec, OPERATOR);
}

export const PREEMPTION_ACTIONS = [
  submitUrgent,
  submitUrgent,
  submitUrgent,
  submitFiller,
  submitSpare,
  (_commands: Commands, world: World) => NAMES.map((name) => world.views.why(name)),
];

/** On a cluster that stays full, an earmark rightly keeps its offers for minutes. */
export function excuseEarmarkedOffers({ leader, time }: World) {
  const views = leader?.engine.views;
  if (!leader || !views?.overview().earmarks) return;
  const { heldOffers } = leader.link;
  for (const { earmarks } of views.agents({ limit: 100 }).items)
    for (const id of earmarks.flatMap(({ offerIds }) => offerIds))
      if (heldOffers.has(id)) heldOffers.set(id, time.nowMs);
}

/** The other jobs must then get all their tasks. */
export function deleteFillers(commands: Commands, { views }: World) {
  for (const { name, status } of views.jobs({ limit: 100 }).items)
    if (NAMES.includes(name) && status !== 'deleting') commands.delete(name, OPERATOR);
}

/** No victim dies in vain: each preemption has one true outcome, and only a fault, such as a rival, loses its room. */
export function checkPreemptions({ store, referee }: World, faultTimesMs: readonly number[]) {
  const tasks = [...store.database.tasks.values()];
  const ended = store.writes.flatMap((write) =>
    write.type === 'log' && write.entry.kind === 'preemption' && write.entry.outcome ? write.entry : [],
  );
  for (const entry of store.database.log.values()) {
    if (entry.kind !== 'preemption') continue;
    const { id, job, instance, agentId, atMs, outcome } = entry;
    const outcomes = new Set(ended.filter((other) => other.id === id).map((other) => other.outcome));
    referee.require(outcomes.size === 1, `A preemption for ${job} has ${outcomes.size} outcomes`);
    const isExcused = faultTimesMs.some((faultAtMs) => Math.abs(faultAtMs - atMs) < FAULT_REACH_MS);
    referee.require(outcome !== 'lost' || isExcused, `The victims of ${job} died in vain, with no fault to blame`);
    // A deleted job takes its tasks out of the store.
    const later = tasks.filter((task) => task.job === job && task.instance === instance && task.run > id);
    const isKept = [...store.database.jobs.values()].some((record) => record.name === job && record.id < id);
    // An instance with volumes is placed once they are, even if it is stopped before it has a task.
    const volumes = store.writes
      .flatMap((write) => (write.type === 'volume' ? write.record : []))
      .filter((volume) => volume.job === job && volume.instance === instance && volume.createdAtMs! >= atMs);
    const isTrue = [...later, ...volumes].some((one) => (one.agentId === agentId) === (outcome === 'placed'));
    referee.require(
      !isKept || !outcome?.startsWith('placed') || isTrue,
      `${job} was not ${outcome}, as its entry says`,
    );
  }
}
