import type { FleetView, Overview, RecoveryView } from '@paceline/api';
import { timeText } from '@paceline/text';
import { deadlineAtMsOf } from '../cluster/drains.js';
import type { Owners } from '../events/owners.js';
import type { Safeguard } from '../recovery/safeguard.js';
import type { Instance } from '../tasks/instance.js';
import type { Task } from '../tasks/task.js';
import { workloadOf } from '../workloads/kinds.js';
import { usageView } from './agents.js';
import { countsOf, failureView } from './jobs.js';
import type { Diagnostics } from './types.js';

const SAMPLE_SIZE = 100;

function sample<Item, Shown>(items: Iterable<Item>, show: (item: Item) => Shown | undefined): Shown[] {
  const shown: Shown[] = [];
  for (const item of items) {
    const one = show(item);
    if (one !== undefined && shown.push(one) === SAMPLE_SIZE) break;
  }
  return shown;
}

export function overview(owners: Owners): Overview {
  const { controls, cluster, rests, jobs, tasks, placement, backoffs, reviewer, doubts, strays } = owners;
  const { frameworkId, fleet, launchesPaused } = controls.record;
  return {
    frameworkId,
    fleet: fleet.status,
    launchesPaused,
    needsConfirmation: controls.isHeld || doubts.safeguard.isPaused || strays.safeguard.isPaused,
    jobs: jobs.byName.size,
    conditions: { ...reviewer.conditions },
    agents: cluster.agentCount,
    restingAgents: rests.resting.size,
    earmarks: placement.earmarks.all.size,
    waitingGangs: placement.gangs.size,
    heldOffers: cluster.pool.size,
    pendingInstances: placement.queue.pendingInstances + backoffs.waitingCount,
    backingOffInstances: backoffs.waitingCount,
    liveTasks: tasks.liveCount,
    tasksInDoubt: doubts.safeguard.size,
    capacity: usageView(cluster.capacity),
    used: usageView(tasks.used),
  };
}

export function diagnostics({ context, placement, preemptions }: Owners): Diagnostics {
  const groups = [...placement.queue.waiting].filter(({ job }) => !job.isSweeping);
  const waits = groups.map(({ job, template, pending, waitingSinceMs }): [string, number] => [
    [job.id, template.groupKey, pending.lowest].join('/'),
    waitingSinceMs,
  ]);
  const underWay = [...preemptions.all].map(({ record: { entry }, earmark }) => ({
    job: entry.job,
    agentId: entry.agentId,
    offerIds: earmark?.offerIds ?? [],
  }));
  const sealed = [...placement.earmarks.all].filter(({ isSealed }) => isSealed);
  const seals = sealed.map(({ job, agent }) => ({ job: job.name, agentId: agent.info.id }));
  return { timers: context.timers.size, preemptions: underWay, seals, waitingSinceMs: Object.fromEntries(waits) };
}

export function fleetView({ controls, tasks }: Owners): FleetView {
  const { fleet, protectedBy } = controls.record;
  const failed = controls.handlerFailure;
  return {
    status: fleet.status,
    lastStatusUpdatedTime: fleet.lastStatusUpdatedTime,
    liveTasks: tasks.liveCount,
    unreachableTasks: sample(tasks.inDoubt, ({ taskId, hostname }) => ({ taskId, hostname })),
    protectedBy: protectedBy.map((failure) => failureView(failure.job, failure)),
    handlerFailure: failed && { message: failed.message, attempts: failed.attempts, at: timeText(failed.atMs) },
  };
}

function heldBack<Item extends { readonly taskId: string }>(safeguard: Safeguard<Item>): RecoveryView['unknownTasks'] {
  return {
    count: safeguard.size,
    paused: safeguard.isPaused,
    sample: sample(safeguard.items(), ({ taskId }) => taskId),
  };
}

export function recoveryView(owners: Owners): RecoveryView {
  const { controls, tasks, restore, strays, doubts } = owners;
  return {
    restore: controls.record.restore,
    launchesPaused: controls.record.launchesPaused,
    unreconciled: tasks.unheardCount + tasks.reconciler.unanswered,
    adopted: restore.adoptedCount,
    unknownTasks: heldBack(strays.safeguard),
    tasksInDoubt: heldBack(doubts.safeguard),
    wouldChange: controls.isHeld ? heldChanges(owners) : [],
  };
}

function heldChanges(owners: Owners): RecoveryView['wouldChange'] {
  const { controls, jobs, tasks } = owners;
  const { nowMs } = owners.context;
  const { isFleetStopping } = controls;
  const confirmed = { controls: { mayKill: true, isFleetStopping }, notBeforeMs: 0, nowMs };
  const countKills = (instance: Instance): number => {
    const { job } = instance;
    const intents = workloadOf(job).reconcile({ ...confirmed, job, instance });
    const isDoomed = new Set(intents.flatMap((intent) => (intent.kind === 'stop' ? intent.task : [])));
    const isKilled = (task: Task): boolean =>
      !!task.status.stop || isDoomed.has(task) || deadlineAtMsOf(task.agent.host) <= nowMs;
    return instance.tasks.filter((task) => task.fate === 'live' && isKilled(task)).length;
  };
  return sample(jobs.byName.values(), (job) => {
    const ofJob = tasks.of(job);
    const { pending, unreachable } = countsOf(owners, job);
    const launch = job.record.goal === 'run' && !isFleetStopping ? pending + unreachable : 0;
    const kill = [...ofJob.instances.values()].reduce((sum, instance) => sum + countKills(instance), 0);
    return launch + kill > 0 ? { job: job.name, launch, kill } : undefined;
  });
}
