import type { Instance } from '../model/job.js';
import type { Gate } from '../recovery/gate.js';
import { timeText, type State } from '../state.js';
import type { FleetView, Overview, RecoveryView } from '../views.js';
import { usageView } from './agents.js';
import { countsOf } from './jobs.js';

const SAMPLE_SIZE = 100;

function sample<Item, Shown>(items: Iterable<Item>, show: (item: Item) => Shown | undefined): Shown[] {
  const shown: Shown[] = [];
  for (const item of items) {
    const one = show(item);
    if (one !== undefined && shown.push(one) === SAMPLE_SIZE) break;
  }
  return shown;
}

export function overview(state: State): Overview {
  const { scheduler, cluster, doubts } = state;
  return {
    frameworkId: scheduler.frameworkId,
    fleet: scheduler.fleet.status,
    launchesPaused: scheduler.launchesPaused,
    needsConfirmation: state.isHeld || doubts.isPaused || state.strayKills.isPaused,
    jobs: state.jobs.size,
    agents: cluster.agentCount,
    heldOffers: cluster.offers.size,
    pendingInstances: state.queue.pendingInstances,
    liveTasks: state.liveTaskCount,
    tasksInDoubt: doubts.size,
    capacity: usageView(cluster.capacity),
    used: usageView(cluster.used),
  };
}

export function fleetView({ scheduler, liveTaskCount, tasksInDoubt }: State): FleetView {
  return {
    status: scheduler.fleet.status,
    lastStatusUpdatedTime: scheduler.fleet.lastStatusUpdatedTime,
    liveTasks: liveTaskCount,
    unreachableTasks: sample(tasksInDoubt, ({ taskId, hostname }) => ({ taskId, hostname })),
    protectedBy: scheduler.protectedBy.map(({ job, taskId, hostname, reason, message, atMs }) => ({
      job,
      taskId,
      hostname,
      reason,
      message,
      at: timeText(atMs),
    })),
  };
}

function gateView<Item extends { readonly taskId: string }>(gate: Gate<Item>): RecoveryView['unknownTasks'] {
  return { count: gate.size, paused: gate.isPaused, sample: sample(gate.items(), ({ taskId }) => taskId) };
}

export function recoveryView(state: State): RecoveryView {
  return {
    restore: state.scheduler.restore,
    launchesPaused: state.scheduler.launchesPaused,
    unreconciled: state.reconciler.unanswered,
    adopted: state.adoptedCount,
    unknownTasks: gateView(state.strayKills),
    tasksInDoubt: gateView(state.doubts),
    wouldChange: state.isHeld ? heldChanges(state) : [],
  };
}

function heldChanges(state: State): RecoveryView['wouldChange'] {
  return sample(state.jobs.values(), (job) => {
    const { pending, unreachable } = countsOf(job);
    const launch = job.record.goal === 'run' && !state.isFleetStopping ? pending + unreachable : 0;
    const kill = [...job.instances.values()].reduce((sum, instance) => sum + countUnwanted(state, instance), 0);
    return launch + kill > 0 ? { job: job.name, launch, kill } : undefined;
  });
}

function countUnwanted(state: State, { job, number, tasks }: Instance): number {
  const live = tasks.filter((task) => task.fate === 'live');
  const isWanted = job.isOpen(number) && job.record.goal === 'run' && !state.isFleetStopping;
  return live.length - Number(isWanted && live.some((task) => task.isKept));
}
