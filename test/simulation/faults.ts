import { failReadiness } from './readiness-story.js';
import { skewClock } from './schedule-story.js';
import type { CallFate, SentCall } from './world/link.js';
import { HANGING } from './world/mesos.js';
import type { World } from './world/world.js';

function forAWhile({ time, chance }: World, start: () => void, end: () => void) {
  start();
  time.after(chance.oneOf([100, 2000, 8000, 45_000]), end);
}

function freeze(world: World) {
  const { leader, time } = world;
  if (!leader) return;
  const thaw = () => {
    // A frozen process can answer no offer, so that time does not count against it.
    for (const offerId of leader.link.heldOffers.keys()) leader.link.heldOffers.set(offerId, time.nowMs);
    leader.clock.thaw();
  };
  forAWhile(world, () => leader.clock.freeze(), thaw);
}

const BAD_FATES: CallFate[] = ['dropped', 'failed', 'answer-lost', 'late'];

function crash({ leader, chance }: World) {
  if (leader) leader.clock.stepsToLive = chance.oneOf([1, chance.between(1, 20), chance.between(1, 400)]);
}

/** The store sees the leader's session end although it lives, and it may be unable to connect again. */
function endSession(world: World) {
  const { leader, chance } = world;
  if (!leader || world.store.leaseMs === Infinity) return;
  const { store } = leader;
  store.endSession({ isNoticed: chance.happens(0.5) });
  if (chance.happens(0.3)) return;
  forAWhile(
    world,
    () => (store.isCutOff = true),
    () => (store.isCutOff = false),
  );
}

/** The leader loses its session while its SUBSCRIBE is on its way, so that may land after its successor's. */
function subscribeLate(world: World) {
  const { leader, chance, time } = world;
  if (!leader || world.store.leaseMs === Infinity) return;
  leader.link.subscribeDelayMs = chance.between(100, 3000);
  leader.link.cut();
  time.after(100, () => endSession(world));
}

/** Its machine is lost, so the store sees no connection end. */
function vanish({ leader }: World) {
  if (!leader) return;
  leader.store.isCutOff = true;
  leader.clock.die();
}

export const FAULTS: ((world: World) => void)[] = [
  crash,
  crash,
  crash,
  ({ leader }) => leader?.engine.stop(),
  freeze,
  skewClock,
  skewClock,
  failReadiness,
  vanish,
  endSession,
  endSession,
  subscribeLate,
  ({ mesos, chance }) => mesos.failOver(chance.oneOf([0, 3000]), chance.oneOf([0, 5000])),
  ({ mesos }) => mesos.rescindOffers(),
  ({ leader }) => leader?.link.cut(),
  (world) => {
    const { network, leader } = world;
    forAWhile(
      world,
      () => (network.isDown = true),
      () => (network.isDown = false),
    );
    leader?.link.cut();
  },
  (world) => {
    const { network, chance } = world;
    const lossy = ({ type }: SentCall) => {
      const fate = chance.happens(0.3) ? chance.oneOf(BAD_FATES) : 'delivered';
      // A master acts on a DECLINE before it answers, so that one cannot be both answered and ignored.
      return type === 'DECLINE' && fate === 'dropped' ? 'failed' : fate;
    };
    forAWhile(
      world,
      () => (network.fateOf = lossy),
      () => (network.fateOf = () => 'delivered'),
    );
  },
  (world) =>
    forAWhile(
      world,
      () => (world.network.latencyMs = [1, 400]),
      () => (world.network.latencyMs = [1, 3]),
    ),
  (world) =>
    forAWhile(
      world,
      () => (world.network.duplicateRate = 0.3),
      () => (world.network.duplicateRate = 0),
    ),
  (world) =>
    forAWhile(
      world,
      () => (world.store.isDown = true),
      () => (world.store.isDown = false),
    ),
  (world) =>
    forAWhile(
      world,
      () => (world.store.lostAnswerRate = 0.3),
      () => (world.store.lostAnswerRate = 0),
    ),
  (world) =>
    forAWhile(
      world,
      () => (world.store.commitMs = [50, 900]),
      () => (world.store.commitMs = [1, 8]),
    ),
  (world) =>
    forAWhile(
      world,
      () => (world.workers.deathRate = 0.5),
      () => (world.workers.deathRate = 0),
    ),
  (world) =>
    forAWhile(
      world,
      () => (world.workers.buildMs = [10, 500]),
      () => (world.workers.buildMs = [0, 2]),
    ),
  (world) => {
    const { mesos, chance } = world;
    const hosts = mesos.hostnames.filter(() => chance.happens(0.3));
    forAWhile(
      world,
      () => hosts.forEach((host) => mesos.partition(host, chance.oneOf([0, 5000]))),
      () => hosts.forEach((host) => mesos.heal(host)),
    );
  },
  ({ mesos, chance, referee }) => {
    const hostname = chance.oneOf(mesos.hostnames);
    referee.noteAgentGone(hostname);
    if (chance.happens(0.5)) mesos.replaceAgent(hostname);
    else mesos.reinstall(hostname);
  },
  ({ mesos, chance, time }) => mesos.scheduleMaintenance([chance.oneOf(mesos.hostnames)], time.nowMs + 15_000, 20_000),
  (world) => {
    const { mesos, chance } = world;
    const agent = chance.oneOf(mesos.hostnames);
    forAWhile(
      world,
      () => mesos.behaviourOn.set(agent, chance.oneOf([{ outcome: 'launch-failed' }, HANGING])),
      () => mesos.behaviourOn.delete(agent),
    );
  },
  (world) => {
    const { mesos, chance } = world;
    const rival = { holdMs: chance.oneOf([500, 20_000, 40_000]), takes: chance.oneOf(['refused', 'freed'] as const) };
    forAWhile(
      world,
      () => mesos.faults.startRival(rival),
      () => mesos.faults.stopRival(),
    );
  },
  (world) => {
    const { faults } = world.mesos;
    forAWhile(
      world,
      () => faults.returnInParts({ gapMs: 3000 }),
      () => faults.returnInParts({ gapMs: 0 }),
    );
  },
];

/** The passing faults end by themselves. */
export function mendEverything({ schedulers, mesos }: World) {
  for (const { clock } of schedulers) clock.stepsToLive = Infinity;
  mesos.scheduleMaintenance([], 0, 0);
}
