import type { TraceEvent } from '@paceline/trace';
import { jobPath, type ApiClient } from '../harness/api-client.js';
import type { Scope } from '../harness/scope.js';
import { noCounts, type Counts } from './counts.js';
import { jobFileOf } from './job-file.js';
import type { ReplayPlan } from './plan.js';
import { ReplayedJob } from './replayed-job.js';
import { Requests } from './requests.js';
import { sharesOf } from './scaling.js';
import { Script } from './script.js';
import type { Stage } from './stage.js';

type JobEvent = Extract<TraceEvent, { job: number }>;

/** The users' side of a replay: the jobs of a trace, on the scheduler's API. */
export class Workload {
  /** What the trace holds up to now, scaled. */
  readonly recorded = noCounts();
  readonly requests: Requests;
  readonly #api: ApiClient;
  readonly #stage: Stage;
  readonly #plan: ReplayPlan;
  readonly #copies = new Map<number, ReplayedJob[]>();

  constructor(scope: Scope, api: ApiClient, stage: Stage, plan: ReplayPlan) {
    this.requests = new Requests(scope);
    this.#api = api;
    this.#stage = stage;
    this.#plan = plan;
  }

  async apply(event: JobEvent): Promise<void> {
    if (event.type === 'submit' && !this.#copies.has(event.job)) this.#copies.set(event.job, this.#copiesOf(event));
    for (const job of this.#copies.get(event.job) ?? []) {
      if (event.type === 'launched') this.#count(job, 'launched', job.countOwn(event.instances));
      else if (event.type !== 'ended') await this.#request(job, event);
      else if (event.outcome === 'dropped') this.#count(job, 'launched', -job.countOwn(event.instances));
      else this.#count(job, event.outcome, job.countOwn(event.instances));
    }
  }

  #copiesOf({ job: number, shape }: Extract<JobEvent, { type: 'submit' }>): ReplayedJob[] {
    const script = this.#plan.survey.scripts.get(number) ?? new Script();
    return sharesOf(this.#plan.scale).map((share, copy) => new ReplayedJob(number, copy, share, shape, script));
  }

  #count(job: ReplayedJob, what: keyof Counts, tasks: number): void {
    job.recorded[what] += tasks;
    this.recorded[what] += tasks;
  }

  async #request(job: ReplayedJob, event: Exclude<JobEvent, { type: 'launched' | 'ended' }>): Promise<void> {
    const isSubmitted = this.#stage.jobs.has(job.name);
    if (event.type === 'submit') job.shape = event.shape;
    if (event.type === 'submit' || event.type === 'scale') {
      const recordedInstances = event.type === 'submit' ? event.shape.instances : event.instances;
      const instances = job.resize(recordedInstances);
      // Thinning has left nothing of the job, so far.
      if (instances === 0 && recordedInstances > 0 && !isSubmitted) return;
      if (event.type === 'scale' && isSubmitted) return this.#change(job, 'POST', '/scale', { instances });
      const file = jobFileOf(job.shape, job.name, instances, this.#plan.speed);
      this.#stage.jobs.set(job.name, job);
      await this.requests.add(job, () => this.#api.submit(file));
    } else if (isSubmitted) {
      await (event.type === 'delete' ? this.#change(job, 'DELETE', '') : this.#change(job, 'POST', `/${event.type}`));
    }
  }

  #change(job: ReplayedJob, method: string, action: string, body?: unknown): Promise<void> {
    return this.requests.add(job, () =>
      this.#api.request(method, jobPath(job.name) + action, body).catch((error: unknown) => {
        // The scheduler forgets old finished jobs by itself.
        if (!String(error).includes('job-not-found')) throw error;
      }),
    );
  }
}
