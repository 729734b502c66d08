// The two ways to run a batch job's instances again.
import type { Rerun } from '../commands.js';
import type { Job } from '../model/job.js';
import { Progress } from '../model/progress.js';
import type { Task } from '../model/task.js';
import type { State } from '../state.js';
import { setStatus, unseatTask } from '../tasks/bookkeeping.js';
import { stopTask } from '../tasks/stopping.js';
import { rebuildJob } from './review.js';

export function rerunJob(state: State, job: Job, rerun: Rerun): void {
  let isNewStart = rerun === 'all';
  for (const task of job.tasks()) {
    if (rerun === 'all' || task.seat?.template.hash !== job.target.templateFor(task.instance).hash) {
      supersede(state, task);
      isNewStart = true;
    }
  }
  for (const instance of job.instances.values()) instance.failuresInARow = instance.notBeforeMs = 0;
  if (rerun === 'all') {
    job.progress = new Progress();
    state.finishedJobs.delete(job);
    state.saveJob(job, { execution: job.record.execution + 1, finishedAtMs: undefined });
  } else {
    job.progress.forgetFailures();
    state.outbox.jobsWithProgress.add(job);
    state.outbox.notices.push({ type: 'rerun-unfinished', job: job.name });
  }
  state.saveJob(job, { lastFailure: undefined, ...(isNewStart && { executionFirstRun: state.runs.next() }) });
  rebuildJob(state, job);
}

/** The task is killed, and how it ends counts for nothing. Its instance waits for that, so the two never overlap. */
function supersede(state: State, task: Task): void {
  stopTask(state, task, 'replaced');
  const killAtMs = task.status.stop?.killAtMs ?? state.nowMs;
  setStatus(state, task, { ...task.status, stop: { cause: 'replaced', killAtMs } });
  if (task.status.givenUp) unseatTask(state, task);
}
