// Follows jobs after a change, until each has an outcome.
import { ApiError, type Client, type JobView } from '@paceline/api';
import { EXIT, UserError } from '../../common/errors.js';
import { print } from '../../common/output.js';
import { awaitedText } from '../awaiting-text.js';
import { canaryText } from '../canary-text.js';
import { failureText, progressText } from '../job-text.js';
import type { ChangeOptions } from './job-changes.js';
import { untilDeleted, type Judge, type Outcome } from './outcome.js';
import { Progress, waitFor } from './wait.js';

/** A job that has stood still for this long is asked why. */
const STALL_MS = 5000;

function progressLine(job: JobView): string {
  const awaited = awaitedText(job);
  if (awaited !== undefined) return `${job.name} waits for ${awaited}`;
  const canaries = canaryText(job);
  if (canaries !== undefined) return `${job.name} ${job.status}: ${progressText(job)}; canaries ${canaries}`;
  const outdated = job.rollout?.state === 'rolling' ? `, ${job.rollout.outdated} to replace` : '';
  const surplus = job.stoppingTasks - job.counts.stopping + job.standIns;
  return `${job.name} ${job.status}: ${progressText(job)}${outdated}${surplus > 0 ? `, ${surplus} yet to end` : ''}`;
}

class FollowedJob {
  job: JobView;
  outcome: Outcome | undefined;
  readonly #requested: JobView;
  readonly #judge: Judge;
  #movedAtMs = performance.now();
  #reason: string | undefined;

  constructor(requested: JobView, judge: Judge) {
    this.job = this.#requested = requested;
    this.#judge = judge;
  }

  async poll(client: Client, progress: Progress): Promise<void> {
    const before = this.job;
    try {
      this.job = await client.call('getJob', { name: before.name });
      this.outcome = this.#judge(this.#requested, this.job);
      const failure = this.job.lastFailure;
      if (failure !== undefined && failure.taskId !== before.lastFailure?.taskId) {
        progress.note(`Failed: ${failureText(failure)}`);
      }
      if (progressLine(this.job) !== progressLine(before)) this.#movedAtMs = performance.now();
      if (this.outcome !== undefined || performance.now() - this.#movedAtMs < STALL_MS) return;
      this.#movedAtMs = performance.now();
      await this.explain(client, progress);
    } catch (error) {
      if (!(error instanceof ApiError) || error.code !== 'job-not-found') throw error;
      this.outcome = { ok: this.#judge === untilDeleted, message: `${before.name} is deleted.` };
    }
  }

  /** Says why the job waits, unless that has been said. */
  async explain(client: Client, progress: Progress): Promise<void> {
    const { waiting, reasons } = await client.call('explainJob', { name: this.job.name });
    // A countdown in the sentence is no news.
    const reason = reasons.join(' ').replace(/\d+/g, '');
    if (waiting && reason !== this.#reason) progress.note(`${this.job.name}: ${reasons.join(' ')}`);
    this.#reason = reason;
  }
}

/** Waits for every job's outcome, sets the exit code by them, and returns the jobs as last seen. */
export async function followJobs(
  client: Client,
  jobs: readonly JobView[],
  judge: Judge,
  options: ChangeOptions,
): Promise<JobView[]> {
  const followed = jobs.map((job) => new FollowedJob(job, judge));
  const open = (): FollowedJob[] => followed.filter(({ outcome }) => outcome === undefined);

  await waitFor(jobs.length === 1 ? (jobs[0]?.name ?? '') : 'the jobs', options, async (progress) => {
    for (const each of open()) {
      await each.poll(client, progress);
      if (each.outcome === undefined) continue;
      progress.clear();
      if (each.outcome.ok && !options.json) print([each.outcome.message]);
      if (each.outcome.ok) continue;
      progress.note(`${each.outcome.message} See "${each.outcome.see ?? `paceline history ${each.job.name}`}".`);
      process.exitCode = EXIT.jobFailed;
    }
    if (open().length === 0) return true;
    progress.update(
      open()
        .map(({ job }) => progressLine(job))
        .join('; '),
    );
    return undefined;
  }).catch(async (error: unknown) => {
    if (error instanceof UserError && error.exitCode === EXIT.timedOut) {
      await Promise.allSettled(open().map((each) => each.explain(client, new Progress())));
    }
    throw error;
  });
  return followed.map(({ job }) => job);
}
