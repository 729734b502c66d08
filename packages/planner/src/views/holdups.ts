// What a draining host still waits for, job by job, and why.
import type { Holdup } from '@paceline/api';
import { counted, countedDoing, timeText } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import { deadlineAtMsOf } from '../cluster/drains.js';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { HostRecord } from '../records/stored.js';
import type { Task } from '../tasks/task.js';
import { countUnavailable, maxUnavailableOf } from '../workloads/availability.js';
import { findStranded, type Mover } from './destinations.js';
import { listed } from './wording.js';

type Cause = Holdup['cause'];

/** The tasks of one job on one host that stay for one cause. */
interface Group {
  readonly host: HostRecord;
  readonly name: string;
  readonly job: Job | undefined;
  readonly cause: Cause;
  readonly tasks: Task[];
  /** For tasks that have nowhere to go. */
  readonly obstacles: string | undefined;
}

const MAX_NAMED_TASKS = 10;
const MAX_TOLD_IN_WHY = 5;

/** Those that need an operator most come first. */
const RANKS: Readonly<Record<Cause, number>> = {
  'out-of-reach': 0,
  halted: 1,
  'nowhere-to-go': 2,
  'stand-in': 3,
  updating: 4,
  finishing: 5,
  replacing: 6,
  moving: 7,
  stopping: 8,
  daemon: 9,
};

/** By hostname. A host may be a draft. Its tasks compete for room with those of every host that is draining already. */
export function findHoldups(owners: Owners, hosts: readonly HostRecord[]): Map<string, Holdup[]> {
  const byHost = new Map(hosts.map(({ hostname }): [string, Holdup[]] => [hostname, []]));
  for (const group of findGroups(owners, hosts)) {
    const { host, name, cause, tasks } = group;
    const taskIds = tasks.slice(0, MAX_NAMED_TASKS).map(({ taskId }) => taskId);
    byHost
      .get(host.hostname)
      ?.push({ job: name, cause, tasks: tasks.length, taskIds, detail: describe(owners, group) });
  }
  return byHost;
}

/** What `why` says of the job's tasks on draining hosts. */
export function drainRemarks(owners: Owners, job: Job): string[] {
  const { cluster, tasksByAgent } = owners;
  const own = tasksByAgent.on(drainingAgents(owners)).filter(({ jobId }) => jobId === job.id);
  const hosts = [...new Set(own.map(({ agent }) => agent.info.hostname))].flatMap(
    (name) => cluster.hosts.get(name) ?? [],
  );
  const groups = findGroups(owners, hosts).filter((group) => group.job === job);
  const remarks = groups.slice(0, MAX_TOLD_IN_WHY).map((group) => {
    const { hostname, mode, drain } = group.host;
    const state = mode === 'draining' ? 'is being drained' : 'is due for maintenance';
    const reason = drain?.reason === undefined ? '' : ` (${drain.reason})`;
    const deadline = drain?.deadline ? `, with a deadline at ${timeText(drain.deadline.atMs)}` : '';
    return `${hostname} ${state}${reason}${deadline}. ${describe(owners, group)}`;
  });
  const untold = [...new Set(groups.slice(MAX_TOLD_IN_WHY).map(({ host }) => host.hostname))];
  return untold.length === 0 ? remarks : [...remarks, `More of its tasks have yet to leave ${listed(untold)}.`];
}

function drainingAgents({ cluster }: Owners): Agent[] {
  return [...cluster.agents.values()].filter(({ isDraining }) => isDraining);
}

function findGroups(owners: Owners, hosts: readonly HostRecord[]): Group[] {
  const { context, cluster, tasks, tasksByAgent, placement } = owners;
  const asked = new Map(
    hosts.flatMap((host) => cluster.hosts.agentsOn(host.hostname).map((agent) => [agent, host] as const)),
  );
  if ([...asked.keys()].every((agent) => tasks.on(agent).count === 0)) return [];
  // In one order whichever hosts are asked about, so that the same tasks get the last of the room.
  const leaving = new Set([...cluster.agents.values()].filter((agent) => agent.isDraining || asked.has(agent)));
  const left = tasksByAgent
    .on(leaving)
    .filter(({ fate, status, assignment }) => fate === 'live' || (assignment && !status.givenUp));
  const isReplaced = (task: Task): boolean =>
    tasks
      .peekAtInstance(task)
      ?.tasks.some((other) => other.isKept && other.fate === 'live' && !leaving.has(other.agent)) ?? false;

  const movers = left.flatMap((task): Mover | [] => {
    const job = task.assignment?.job;
    if (!job || job.roster || !task.isKept || task.fate !== 'live' || !job.wants(task.instance)) return [];
    const deadlineAtMs = deadlineAtMsOf(asked.get(task.agent) ?? task.agent.host);
    const moves = job.isService ? !isReplaced(task) : deadlineAtMs < Infinity;
    return moves && deadlineAtMs > context.nowMs ? { task, job } : [];
  });
  const stranded = findStranded(movers, leaving, placement);

  const groups = new Map<string, Group>();
  for (const task of left) {
    const host = asked.get(task.agent);
    if (!host) continue;
    const obstacles = stranded.get(task);
    const cause = obstacles === undefined ? causeOf(owners, task, host, isReplaced) : 'nowhere-to-go';
    const key = `${task.jobId} ${cause} ${host.hostname}`;
    const group = groups.get(key) ?? { host, name: task.job, job: task.assignment?.job, cause, tasks: [], obstacles };
    groups.set(key, group);
    group.tasks.push(task);
  }
  return [...groups.values()].sort(
    (a, b) => RANKS[a.cause] - RANKS[b.cause] || (a.name < b.name ? -1 : Number(a.name > b.name)),
  );
}

function causeOf(owners: Owners, task: Task, host: HostRecord, isReplaced: (task: Task) => boolean): Cause {
  const { context, controls, replacements } = owners;
  const job = task.assignment?.job;
  if (task.fate !== 'live') return 'out-of-reach';
  if (job?.roster && task.isKept && job.record.goal === 'run') return 'daemon';
  const isDoomed = !job || !task.isKept || job.record.goal !== 'run' || deadlineAtMsOf(host) <= context.nowMs;
  if (isDoomed) return controls.mayKill && controls.subscription ? 'stopping' : 'halted';
  if (job.kind === 'batch') return 'finishing';
  if (!job.wants(task.instance)) return 'stand-in';
  if (isReplaced(task)) return 'replacing';
  if (!controls.subscription || !controls.mayLaunch(job.record)) return 'halted';
  if (replacements.of(job).surging.has(task.instance)) return 'replacing';
  return job.record.rollout?.state === 'rolling' && !job.awaitsPromotion ? 'updating' : 'moving';
}

function describe(owners: Owners, { host, name, job, cause, tasks, obstacles = '' }: Group): string {
  const doing = (one: string, many: string): string => countedDoing(tasks.length, 'task', one, many);
  const atDeadline = (sentence: string): string => (host.drain?.deadline ? ` ${sentence}` : '');
  const stopsAnyway = atDeadline('What is left at the deadline is stopped all the same.');
  const limits = job?.isService ? limitsOf(owners, job) : '';
  switch (cause) {
    case 'out-of-reach': {
      const remedy = `If the host is gone for good, \`paceline drain ${host.hostname} --force\` ends the wait.`;
      return `${doing('is', 'are')} out of reach, and may still be running: ${listed(tasks.map(({ taskId }) => taskId))}. ${remedy}`;
    }
    case 'halted':
      return `${doing('waits', 'wait')}, because ${haltCause(owners)}.${owners.controls.mayKill && owners.controls.subscription ? stopsAnyway : ''}`;
    case 'nowhere-to-go':
      return `${doing('has', 'have')} nowhere to go. ${obstacles}${stopsAnyway}`;
    case 'stand-in':
      return `${doing('was scaled away, and serves', 'were scaled away, and serve')} until the instances that stay are available.${stopsAnyway}`;
    case 'updating': {
      const rollout = `the ${job?.record.rollout?.kind ?? 'update'} that is rolling`;
      return `${doing('leaves only when its', 'leave only when their')} turn comes in ${rollout}. That moves the tasks of draining hosts first${limits}.${stopsAnyway}`;
    }
    case 'finishing':
      return `${doing('is', 'are')} left to finish.${atDeadline('What is left at the deadline is killed, and runs again elsewhere without spending a retry.')}`;
    case 'replacing': {
      const isFailing = job && tasks.some(({ instance }) => owners.backoffs.of(job).has(instance));
      const failure = isFailing
        ? ` New tasks have failed, and \`paceline status ${name}\` shows the last failure.`
        : '';
      return `${doing('stays until its replacement is', 'stay until their replacements are')} available.${failure}${stopsAnyway}`;
    }
    case 'moving':
      return `${doing('moves in its', 'move in their')} turn${limits}.${stopsAnyway}`;
    case 'daemon':
      return `${doing('belongs to a daemon, and stops', 'belong to a daemon, and stop')} once the other tasks have left.`;
    case 'stopping':
      return `${doing('is', 'are')} being stopped.`;
  }
}

export function haltCause({ controls }: Owners): string {
  const { launchesPaused, fleet } = controls.record;
  if (controls.isHeld) return 'nothing is launched or killed until `paceline recovery confirm`';
  if (!controls.subscription) return 'the scheduler is not subscribed to Mesos';
  return launchesPaused ? 'launches are paused until `paceline resume`' : `the fleet is ${fleet.status}`;
}

export function limitsText(job: Job): string {
  if (job.policy.gang) return '';
  const {
    kind,
    policy: { update },
  } = job;
  if (job.roster) return `, ${maxUnavailableOf(job)} at a time, with each old task stopped first`;
  if (job.hasVolumes) return `, ${Math.max(1, update.maxUnavailable)} at a time, with each old task stopped first`;
  if (kind === 'batch') return '';
  return `, with at most ${update.maxSurge} extra and ${update.maxUnavailable} unavailable at a time`;
}

function limitsOf(owners: Owners, job: Job): string {
  const unavailable = countUnavailable(owners, job);
  const now = unavailable > 0 ? `. The job has ${counted(unavailable, 'unavailable instance')} now` : '';
  return limitsText(job) + now;
}
