import type { Commands } from '@paceline/planner';
import { CANARY_ACTIONS } from './canary-story.js';
import { anyAfterKey, submitFollower } from './dependency-story.js';
import { DAEMON, DAEMON_ACTIONS } from './daemon-story.js';
import { GANG_ACTIONS, GANG_NAMES } from './gang-rules.js';
import { anyPoolKey, POOL_ACTIONS } from './pool-rules.js';
import { anyReadinessKeys } from './readiness-story.js';
import { anyReservationsKey } from './reservation-story.js';
import { SCHEDULE_ACTIONS } from './schedule-story.js';
import { SECRET_ACTIONS } from './secret-rules.js';
import { watchScaling } from './rollout-rules.js';
import { jobWith, OPERATOR, type World } from './world/world.js';
import { failSidecar, withAnySidecars } from './sidecar-story.js';

export const GOOD_COMMAND = 'sleep 1000000';
const SERVICES = ['web', 'api', 'cache'];
const BATCHES = ['report', 'import'];
export const JOB_NAMES = [DAEMON, ...SERVICES, ...BATCHES, ...GANG_NAMES];
const CONSTRAINTS = [
  [],
  [],
  [['hostname', 'UNIQUE']],
  [['rack', 'MAX_PER', 2]],
  [['rack', 'GROUP_BY']],
  [['rack', 'CLUSTER']],
  [['rack', 'LIKE', 'r1|r2']],
  [['rack', 'UNLIKE', 'r0']],
];

const isLarge = ({ mesos }: World) => mesos.hostnames.length > 100;

function submitService(commands: Commands, world: World) {
  const { chance } = world;
  const name = chance.oneOf(SERVICES);
  const port = chance.oneOf(['http', 'http', 'web']);
  const spec = jobWith({
    name,
    ...anyPoolKey(world),
    ...anyReservationsKey(world),
    ...anyAfterKey(world, JOB_NAMES),
    instances: chance.between(0, 4),
    command: chance.oneOf([GOOD_COMMAND, GOOD_COMMAND, GOOD_COMMAND, 'exit 1']),
    env: { RELEASE: String(chance.between(1, 3)) },
    ports: [{ name: port, env: 'PORT', servicePort: name === 'cache' ? 'auto' : 31_001 + SERVICES.indexOf(name) }],
    scaleDown: chance.oneOf(['highest', 'least-ready']),
    constraints: chance.oneOf(CONSTRAINTS),
    update: {
      deadline: '1m',
      ...chance.oneOf([{}, { maxSurge: 2 }, { maxSurge: 0, maxUnavailable: 1 }, { autoRollback: false }]),
    },
    ...(chance.happens(0.2) && {
      container: { type: 'mesos', volumes: [{ hostPath: '/srv/data', containerPath: 'data', mode: 'rw' }] },
    }),
    ...anyReadinessKeys(world, port),
    backoff: { initial: chance.oneOf(['1s', '8s']), max: '10s' },
    replaceUnreachableAfter: chance.oneOf(['2s', '30s', 'never']),
    ...(chance.happens(0.5) && { healthCheck: { http: { port, path: '/' }, delay: '1s', interval: '1s' } }),
  });
  return commands.submit(withAnySidecars(spec, world), { ...OPERATOR, mustBeNew: chance.happens(0.1) });
}

function editConstraints(commands: Commands, world: World) {
  const { spec } = anyService(world);
  return commands.submit(jobWith({ ...spec, constraints: world.chance.oneOf(CONSTRAINTS) }), OPERATOR);
}

/** One that is serving, if there is any. */
function anyService({ chance, views }: World) {
  const serving = views.jobs({ limit: 100 }).items.filter(({ kind, counts }) => kind === 'service' && counts.ready > 0);
  return views.job(chance.oneOf(serving.length > 0 ? serving.map(({ name }) => name) : SERVICES));
}

function submitBrokenUpdate(commands: Commands, world: World) {
  const { spec } = anyService(world);
  const update = { ...spec.update, maxFailures: 1, autoRollback: world.chance.happens(0.3) };
  return commands.submit(jobWith({ ...spec, command: 'exit 1', update }), OPERATOR);
}

/** Scales a service to its first instance, just after killing that one's task. */
function scaleDownToTheSick(commands: Commands, world: World) {
  const { name } = anyService(world);
  commands.kill(name, { ...OPERATOR, instance: 0 });
  return watchScaling(world, name, () => commands.scale(name, 1, OPERATOR));
}

function killTask(commands: Commands, { chance, mesos }: World) {
  const running = mesos.runningTasks();
  if (running.length === 0) return;
  const { job, instance, taskId } = chance.oneOf(running);
  return commands.kill(job, { ...OPERATOR, ...chance.oneOf([{ instance }, { taskId }]) });
}

function submitBatch(commands: Commands, world: World) {
  const { chance } = world;
  const spec = jobWith({
    name: chance.oneOf(BATCHES),
    kind: 'batch',
    instances: chance.oneOf([1, 5, 20, 120]),
    command: chance.oneOf(['true', 'sleep 1', 'sleep 5', 'exit 1']),
    retries: chance.between(0, 2),
    priority: chance.between(0, 1),
    ...anyReservationsKey(world),
    ...anyPoolKey(world),
    ...anyAfterKey(world, JOB_NAMES),
    ...(chance.happens(0.3) && { timeLimit: '7d' }),
    ...(isLarge(world) && chance.happens(0.3) && { instances: 600, placement: chance.oneOf(['pack', 'spread']) }),
    // More than one ACCEPT may hold fit one agent.
    ...(chance.happens(0.01) && { instances: 700, command: 'true', resources: { cpus: 0.001, mem: 1 } }),
  });
  const capped = chance.happens(0.3) && { maxRunning: Math.ceil(spec.instances / chance.between(2, 6)) };
  return commands.submit(
    { ...withAnySidecars(spec, world), ...capped },
    { ...OPERATOR, start: chance.happens(0.5), rerun: anyRerun(chance) },
  );
}

const anyRerun = (chance: World['chance']) => chance.oneOf([undefined, 'all', 'unfinished'] as const);

function stopOrDelete(verb: 'stop' | 'delete') {
  return (commands: Commands, world: World) => {
    const [name, force] = [anyJob(world), world.chance.happens(0.3)];
    if (force) world.referee.noteForce(({ job }) => job === name);
    return commands[verb](name, { ...OPERATOR, force });
  };
}

export function drainByForce(commands: Commands, { referee }: World, host: string) {
  referee.noteForce(({ hostname }) => hostname === host);
  return commands.setHostModes([host], 'draining', { force: true });
}

/** The dry run comes first, as it would for a careful operator. */
function drainWithDeadline(commands: Commands, { chance, views }: World) {
  const hostnames = [chance.between(0, 4), chance.between(0, 4)].map((number) => `host-${number}`);
  const terms = {
    deadlineMs: chance.oneOf([0, 500, 5000, 30_000, Infinity]),
    reason: chance.oneOf([undefined, 'repair']),
  };
  views.planDrain(hostnames, terms);
  return commands.setHostModes(hostnames, 'draining', terms);
}

const anyJob = ({ chance }: World) => chance.oneOf(JOB_NAMES);

export const USER_ACTIONS: ((commands: Commands, world: World) => unknown)[] = [
  ...Array(6).fill(submitService),
  ...Array(5).fill(submitBatch),
  ...POOL_ACTIONS,
  ...GANG_ACTIONS,
  ...SECRET_ACTIONS,
  ...SCHEDULE_ACTIONS,
  submitFollower,
  ...DAEMON_ACTIONS,
  ...CANARY_ACTIONS,
  editConstraints,
  killTask,
  (_commands, world) => failSidecar(world),
  (commands, world) => commands.scale(anyJob(world), world.chance.between(0, 4), OPERATOR),
  submitBrokenUpdate,
  scaleDownToTheSick,
  stopOrDelete('stop'),
  (commands, world) => commands.start(anyJob(world), { ...OPERATOR, failed: world.chance.happens(0.3) }),
  stopOrDelete('delete'),
  (commands, world) => commands.restart(anyJob(world), OPERATOR),
  (commands, world) => commands.restart(anyJob(world), { ...OPERATOR, instance: world.chance.between(0, 2) }),
  (commands, world) => commands.rollBack(anyJob(world), undefined, { ...OPERATOR, rerun: anyRerun(world.chance) }),
  (commands, world) => drainByForce(commands, world, `host-${world.chance.between(0, 4)}`),
  (commands, { chance }) => commands.setHostModes([`host-${chance.between(0, 4)}`], chance.oneOf(['draining', 'up'])),
  drainWithDeadline,
  (commands, { chance }) => commands.setLaunchesPaused(chance.happens(0.2)),
  (commands) => commands.confirmRecovery(),
  (commands, { chance }) => {
    const { status } = commands.requestFleet(chance.happens(0.3) ? 'STOP_REQUESTED' : 'START_REQUESTED');
    if (status === 'START_REQUESTED') commands.moveFleet(status, 'RUNNING', new Date(0));
  },
  (_commands, world) => world.views.why(anyJob(world)),
];
