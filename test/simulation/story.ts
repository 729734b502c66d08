// One seed's story: users change jobs while everything fails, then the faults stop and every job must settle.
import { Random } from '@paceline/fake-master';
import { Unavailable } from '@paceline/engine';
import { Refusal, type Commands } from '@paceline/planner';
import { dropHopelessParents } from './dependency-story.js';
import { promoteWaiting, withoutCanaries } from './canary-story.js';
import { checkOneDaemonTaskToAnAgent } from './daemon-story.js';
import { awaitsDeadline, checkDrains, findUnendedDrain } from './drain-rules.js';
import { FAULTS, mendEverything } from './faults.js';
import { watchGangs } from './gang-rules.js';
import { findMiscountedPool, raiseTightLimits, setFirstPools } from './pool-rules.js';
import {
  checkPreemptions,
  deleteFillers,
  excuseEarmarkedOffers,
  PREEMPTION_ACTIONS,
  submitFiller,
  submitSpare,
} from './preemption-story.js';
import { HALF_RESERVED, RESERVED_ROLE, RESERVING_EVERY } from './reservation-story.js';
import { checkRollouts } from './rollout-rules.js';
import { stopTemplates } from './schedule-story.js';
import { checkSecrets, KEYRINGS } from './secret-rules.js';
import { findUnsettled } from './settled.js';
import { drainByForce, GOOD_COMMAND, JOB_NAMES, USER_ACTIONS } from './users.js';
import {
  agentWithDisk,
  findLeak,
  forgetLostVolumes,
  plantForeignData,
  STORING_EVERY,
  VOLUME_ACTIONS,
  VOLUME_FAULTS,
} from './volume-story.js';
import { OPERATOR, World, type WorldOptions } from './world/world.js';
import { findUnsettledPod } from './sidecar-story.js';

const TURNS = 40;
/** Such seeds take the paths of a large cluster, and cost ten times as much. */
const LARGE_EVERY = 50;
/** Such seeds have preemption, on a cluster that is full. */
const PREEMPTING_EVERY = 3;
const SETTLE_MS = 30 * 60_000;
/** Longer than the hold time and the longest outage of the store together. */
const MAX_OFFER_AGE_MS = 60_000;

export async function playStory(seed: number, sabotage?: WorldOptions['sabotage']) {
  const shape = new Random(-seed);
  const preempts = seed % PREEMPTING_EVERY === 0 && seed % LARGE_EVERY !== 0;
  const stores = seed % STORING_EVERY === 1;
  const reserves = stores || seed % RESERVING_EVERY === 0;
  const world = new World({
    seed,
    agents: Array.from(
      { length: seed % LARGE_EVERY === 0 ? shape.between(200, 300) : shape.between(5, 7) },
      (_, at) => ({
        resources: reserves ? HALF_RESERVED : 'cpus:16;mem:8192;disk:1000;ports:[31000-31049]',
        attributes: `rack:r${at % 3}`,
        ...(stores && agentWithDisk(at)),
      }),
    ),
    master: { offerTimeoutMs: shape.oneOf([undefined, 5000]) },
    leaseMs: shape.oneOf([Infinity, 3000]),
    settings: {
      reconcileIntervalMs: 120_000,
      maintenanceLeadMs: 10_000,
      launchTimeoutMs: 40_000,
      keyring: KEYRINGS[0]!,
      instancesPerTurn: shape.oneOf([2, 20, 2000]),
      ...(reserves && { roles: [RESERVED_ROLE] }),
      ...(preempts && {
        preemption: shape.oneOf(['all', 'all', 'priority', 'reclaim'] as const),
        preemptAfterMs: shape.oneOf([0, 3000]),
        preemptionsPerMinute: shape.oneOf([5, 600, 600]),
      }),
    },
    ...(sabotage && { sabotage }),
  });
  try {
    keepSchedulersRunning(world);
    await world.untilSubscribed();
    watchGangs(world);
    if (stores) plantForeignData(world);
    if (shape.happens(0.6)) await world.change((commands) => setFirstPools(commands, world));
    for (const submit of preempts ? [submitSpare, submitFiller] : [])
      request(world, (commands) => submit(commands, world));
    const faultTimesMs = await rage(world, shape.oneOf(preempts ? [0, 0.1, 0.4, 0.7] : [0.1, 0.4, 0.7]), stores);
    mendEverything(world);
    // Long enough for a preemption whose room does not come to be found out.
    if (preempts) await world.run(40_000);
    await settle(world);
    world.referee.checkTimers(world.views);
    checkRollouts(world);
    checkDrains(world);
    checkSecrets(world);
    checkPreemptions(world, faultTimesMs);
    await world.run(0);
  } catch (cause) {
    const replay = `SEED=${seed} npm run test:simulation`;
    throw new Error(`Seed ${seed} failed: ${(cause as Error).message}\nReplay it with: ${replay}`, { cause });
  }
  return world;
}

/** Plays the service manager, which starts a process again when it dies. */
function keepSchedulersRunning(world: World) {
  const wanted = world.store.leaseMs === Infinity ? 1 : 2;
  const alive = world.schedulers.filter(({ clock, exit }) => !clock.isDead && !exit);
  for (const { exit } of world.schedulers)
    world.referee.require(!(exit instanceof Error), `A scheduler failed: ${(exit as Error)?.stack}`);
  if (alive.length < wanted) world.startScheduler();
  if (world.settings.preemption) excuseEarmarkedOffers(world);
  const oldest = Math.min(...(world.leader?.link.heldOffers.values() ?? []));
  world.referee.require(world.time.nowMs - oldest < MAX_OFFER_AGE_MS, 'An offer was never answered');
  world.time.after(500, () => keepSchedulersRunning(world));
}

/** Returns when its faults struck. */
async function rage(world: World, faultShare: number, stores: boolean) {
  const { chance } = world;
  const faultTimesMs: number[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    const others = world.settings.preemption && chance.happens(0.25) ? PREEMPTION_ACTIONS : USER_ACTIONS;
    const actions = stores && chance.happens(0.5) ? VOLUME_ACTIONS : others;
    request(world, (commands) => chance.oneOf(actions)(commands, world));
    // These reads come while the request's commit is still to be made.
    for (const name of JOB_NAMES) readJob(world, name);
    // Most faults strike while the request's work is under way.
    await world.run(chance.oneOf([0, 5, 20, 100, 300]));
    if (chance.happens(faultShare)) {
      faultTimesMs.push(world.time.nowMs);
      chance.oneOf(stores && chance.happens(0.25) ? VOLUME_FAULTS : FAULTS)(world);
    }
    await world.run(chance.oneOf([10, 200, 1000, 3000, 10_000]));
    checkOneDaemonTaskToAnAgent(world);
    world.referee.volumes.checkAgents();
    world.leader?.engine
      .read((views) => world.referee.watchClaims(views))
      .then(
        (check) => check(),
        (error) => world.referee.require(error instanceof Unavailable, error.stack),
      );
  }
  return faultTimesMs;
}

/** Does not wait for the answer, which a crash may keep from ever coming. */
function request(world: World, ask: (commands: Commands) => unknown) {
  const { referee } = world;
  const checkRefusal = referee.watchRefusal();
  world.leader?.engine
    .change((commands) => referee.watchWaits(() => ask(commands)))
    .then(
      (answer) => checkDurable(world, answer),
      (error) =>
        error instanceof Refusal ? checkRefusal(error) : referee.require(error instanceof Unavailable, error.stack),
    );
}

function readJob({ leader, referee }: World, name: string) {
  const checkRefusal = referee.watchRefusal();
  leader?.engine
    .read((views) => views.jobId(name))
    .catch((error) =>
      error instanceof Refusal ? checkRefusal(error) : referee.require(error instanceof Unavailable, error.stack),
    );
}

function checkDurable(world: World, answer: unknown) {
  const job = (answer as Partial<ReturnType<Commands['submit']>> | undefined)?.job;
  if (!job?.name) return;
  const isStored = world.store.writes.some(
    (write) => write.type === 'job' && write.record.name === job.name && write.record.version >= job.version,
  );
  world.referee.require(isStored, `A change to ${job.name} was answered before it was stored`);
}

async function settle(world: World) {
  const mendedAtMs = world.time.nowMs;
  for (;;) {
    request(world, (commands) => openEveryGate(commands, world, mendedAtMs));
    await world.run(10_000);
    checkOneDaemonTaskToAnAgent(world);
    world.referee.volumes.checkAgents();
    const unsettled =
      findUnsettled(world) ??
      findUnsettledPod(world) ??
      findUnendedDrain(world) ??
      findLeak(world) ??
      findMiscountedPool(world);
    if (!unsettled) return;
    if (world.time.nowMs > mendedAtMs + SETTLE_MS) throw new Error(`It never settled: ${unsettled}`);
  }
}

/** What an operator does after an outage. A service that is broken, with no update left to undo, gets mended. */
function openEveryGate(commands: Commands, world: World, mendedAtMs: number) {
  const { views } = world;
  // Every agent that is coming back has done so after five minutes.
  for (const { hostname } of world.time.nowMs > mendedAtMs + 300_000 ? views.fleet().unreachableTasks : [])
    drainByForce(commands, world, hostname);
  if (world.time.nowMs > mendedAtMs + 300_000) forgetLostVolumes(commands, world);
  if (world.time.nowMs > mendedAtMs + 300_000) scaleToReservedDisks(commands, world);
  commands.setLaunchesPaused(false);
  commands.confirmRecovery();
  raiseTightLimits(commands, world);
  deleteFillers(commands, world);
  dropHopelessParents(commands, world);
  stopTemplates(commands, world);
  promoteWaiting(commands, world);
  const fleet = commands.requestFleet('START_REQUESTED');
  // Every move of the fleet starts all deadlines over.
  if (fleet.status !== 'RUNNING') commands.moveFleet(fleet.status, 'RUNNING', new Date(0));
  for (const { hostname, mode } of views.drains({ limit: 1000 }).items)
    if (mode === 'draining' && !awaitsDeadline(world, hostname)) commands.setHostModes([hostname], 'up');
  for (const { name, kind, status } of views.jobs({ limit: 100 }).items) {
    const { spec, rollout, canary } = views.job(name);
    if (kind === 'batch' || !['running', 'pending', 'canary', 'rolling-back'].includes(status)) continue;
    if (spec.command !== GOOD_COMMAND) commands.submit({ ...withoutCanaries(spec), command: GOOD_COMMAND }, OPERATOR);
    else if (rollout?.state === 'failed' && canary) commands.submit(withoutCanaries(spec), OPERATOR);
    else if (rollout?.state === 'failed') commands.restart(name, OPERATOR);
  }
}

/** Some agents have too little reserved disk for a pod's executor, so a job with one pod to a host may have too many. */
function scaleToReservedDisks(commands: Commands, { views, mesos }: World) {
  for (const { name, kind } of views.jobs({ limit: 100 }).items) {
    const { spec } = views.job(name);
    const isUnique = spec.constraints?.some(([, operator]) => operator === 'UNIQUE');
    if (kind !== 'service' || !spec.sidecars || spec.reservations !== 'reserved' || !isUnique) continue;
    const small = views.why(name).obstacles.find(({ obstacle }) => obstacle === 'too small for the reserved disk');
    const most = mesos.hostnames.length - (small?.agents ?? 0);
    if (spec.instances > most) commands.scale(name, most, OPERATOR);
  }
}
