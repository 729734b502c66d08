// Decides for a job as a whole.
import { InstanceSet } from '../model/instance-set.js';
import type { Job } from '../model/job.js';
import { Lane } from '../placement/lane.js';
import { Rules } from '../placement/rules.js';
import type { State } from '../state.js';
import { runToEnd, type Steps } from '../steps.js';
import { retally, unseatTask } from '../tasks/bookkeeping.js';
import { stopTask } from '../tasks/stopping.js';
import { reviewInstance } from './instances.js';
import { reviewKeptAddresses } from './kept-addresses.js';
import { advanceMoves } from './moves.js';
import { judgeRollout } from './rollout.js';

export function reviewTouchedJobs(state: State): void {
  while (state.jobsToReview.length > 0) {
    const jobs = state.jobsToReview;
    state.jobsToReview = [];
    for (const job of jobs) {
      job.needsReview = false;
      if (state.jobs.get(job.name) === job) reviewJob(state, job);
    }
  }
}

function reviewJob(state: State, job: Job): void {
  if (job.record.goal === 'delete' && job.presentTaskCount === 0 && !state.isHeld) {
    removeJob(state, job);
    return;
  }
  if (job.isService) {
    judgeRollout(state, job);
    advanceMoves(state, job);
    if (job.haveEndpointsChanged) reviewKeptAddresses(state, job);
  } else {
    noteWhetherFinished(state, job);
  }
  const mayLaunch = state.mayLaunch(job);
  for (const lane of job.lanes.values()) {
    state.queue.update(lane, mayLaunch, state.nowMs);
    if (lane.pending.size === 0) job.lanes.delete(lane.template);
  }
  announce(state, job);
}

function noteWhetherFinished(state: State, job: Job): void {
  const isFinished = job.counts.succeeded + job.counts.failed >= job.spec.instances;
  if (isFinished === (job.record.finishedAtMs !== undefined)) return;
  state.saveJob(job, { finishedAtMs: isFinished ? state.nowMs : undefined });
  if (isFinished) state.finishedJobs.add(job);
  else state.finishedJobs.delete(job);
}

function announce({ outbox }: State, job: Job): void {
  const { status, name, record } = job;
  if (status !== job.announced?.status || record.version !== job.announced.version) {
    job.announced = { status, version: record.version };
    outbox.notices.push({ type: 'job', job: name, ...job.announced });
  }
  if (!job.haveEndpointsChanged) return;
  outbox.notices.push({ type: 'endpoints', job: name });
  job.endpoints = undefined;
  job.haveEndpointsChanged = false;
}

/** Derives a job's pending instances and counts afresh, after its spec, goal or execution changed. */
export function rebuildJob(state: State, job: Job): void {
  runToEnd(rebuildJobInSteps(state, job));
}

export function* rebuildJobInSteps(state: State, job: Job): Steps {
  for (const lane of job.lanes.values()) state.queue.remove(lane);
  job.lanes.clear();
  for (const task of job.tasks()) {
    if (task.isOutdated) retally(state, task);
    yield;
  }
  job.rules = new Rules(job.target);
  for (const task of job.tasks()) {
    job.rules.recount(task, 0, task.tallies);
    yield;
  }

  const pending = countOutcomes(job);
  for (const instance of job.instances.values()) {
    pending.delete(instance.number);
    instance.pendingAs = undefined;
    yield;
  }
  if (job.record.goal === 'run') {
    for (const number of job.target.overridden) {
      if (pending.delete(number)) addLane(job, number, new InstanceSet([[number, number]]));
    }
    if (pending.lowest !== undefined) addLane(job, pending.lowest, pending);
  }
  job.haveEndpointsChanged = job.isService;
  for (const instance of job.instances.values()) {
    reviewInstance(state, instance);
    yield;
  }
  state.touch(job);
  yield;
}

export function reviewAllInstances(state: State, job: Job): void {
  for (const instance of job.instances.values()) reviewInstance(state, instance);
  state.touch(job);
}

function addLane(job: Job, instance: number, pending: InstanceSet): void {
  const template = job.target.templateFor(instance);
  job.lanes.set(template, new Lane(job, template, pending));
}

/** Counts the instances that have ended, and returns the others. */
function countOutcomes({ record, progress, counts }: Job): InstanceSet {
  const { open, ...ended } = progress.survey(record.instanceNumbers);
  Object.assign(counts, ended);
  return new InstanceSet(open);
}

/** Cuts the job loose from the tasks that it still has. Those in doubt are killed if they return. */
function abandonTasks(state: State, job: Job): void {
  for (const instance of job.instances.values()) {
    for (const task of instance.tasks) {
      stopTask(state, task, 'surplus');
      state.doubts.forget(task);
      unseatTask(state, task);
    }
    instance.failuresInARow = instance.notBeforeMs = 0;
    reviewInstance(state, instance);
  }
}

export function removeJob(state: State, job: Job): void {
  abandonTasks(state, job);
  for (const lane of job.lanes.values()) state.queue.remove(lane);
  state.jobs.delete(job.name);
  state.sortedJobNames = undefined;
  state.finishedJobs.delete(job);
  const { outbox } = state;
  outbox.removals.push({ type: 'remove-job', jobId: job.record.id });
  outbox.notices.push({ type: 'job', job: job.name, status: 'deleted', version: job.record.version });
  if (job.isService) outbox.notices.push({ type: 'endpoints', job: job.name });
}
