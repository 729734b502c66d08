// What each kind of timer does.
import type { Timer } from '../records/timers.js';
import { stopTasksPastDeadline } from '../workloads/drain-deadlines.js';
import { catchUp } from '../workloads/instances.js';
import { forgetOldThings, runChecks } from './housekeeping.js';
import type { Owners } from './owners.js';
import { applyUpdate } from './updates.js';

export function fireTimer(owners: Owners, timer: Timer): void {
  const { cluster, jobs, tasks } = owners;
  const job = 'jobId' in timer ? jobs.byId.get(timer.jobId) : undefined;
  const task = 'taskId' in timer ? tasks.stored.withId(timer.taskId) : undefined;
  const agent = 'agentId' in timer ? cluster.agents.get(timer.agentId) : undefined;
  switch (timer.kind) {
    case 'maintenance-window':
      if (agent) cluster.markChanged(agent);
      break;
    case 'job':
      if (job) jobs.markDirty(job);
      break;
    case 'gpu-wait':
      if (job) owners.placement.work.refresh(job);
      break;
    case 'avoidance':
      if (job) owners.placement.failures.markDirty(job);
      if (job) owners.placement.work.refresh(job);
      break;
    case 'instance':
    case 'back-off':
      if (job) tasks.markDirty(tasks.of(job).instances.get(timer.instance));
      break;
    case 'give-up':
      if (task) owners.doubts.noteDelayOver(task);
      break;
    case 'time-limit':
      if (task) catchUp(owners, task);
      if (task?.assignment) tasks.stop(task, 'time-limit');
      break;
    case 'decline':
      owners.offers.send(timer.decline);
      break;
    case 'list-tasks':
      tasks.reconciler.askForAll();
      break;
    case 'ask-unheard':
      owners.reconciliation.askUnheard();
      break;
    case 'doubts':
      for (const update of owners.reconciliation.reviewDoubts()) applyUpdate(owners, update);
      break;
    case 'drain-deadline':
      stopTasksPastDeadline(owners);
      break;
    case 'checks':
      runChecks(owners);
      break;
    case 'forgetting':
      forgetOldThings(owners, timer.termStartedAtMs);
      break;
    case 'next-turn':
      break;
  }
}
