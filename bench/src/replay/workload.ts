import type { JobShape, TraceEvent } from '@paceline/trace';
import type { ApiClient, JobFile } from '../harness/api-client.js';
import { changeBatch } from './batch-change.js';
import { noCounts, type Counts } from './counts.js';
import { jobFileOf } from './job-file.js';
import type { ReplayPlan } from './plan.js';
import { ReplayedJob } from './replayed-job.js';
import type { Requests } from './requests.js';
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
  /** Otherwise a stop or a rerun could overtake a batch task's end, which would then count for nothing. */
  readonly #untilEndsAreKnown: () => Promise<void>;
  readonly #copies = new Map<number, ReplayedJob[]>();

  constructor(
    requests: Requests,
    api: ApiClient,
    stage: Stage,
    plan: ReplayPlan,
    untilEndsAreKnown: () => Promise<void>,
  ) {
    this.#untilEndsAreKnown = untilEndsAreKnown;
    this.requests = requests;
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

  noteAgentLeft(): void {
    for (const job of this.#stage.jobs.values()) job.noteAgentLeft();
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
    if (event.type !== 'submit' && event.type !== 'scale') {
      if (isSubmitted) await this.#change(job, () => this.#setGoal(job, event.type));
      return;
    }
    if (event.type === 'submit') job.shape = event.shape;
    const recordedInstances = event.type === 'submit' ? event.shape.instances : event.instances;
    const instances = job.resize(recordedInstances);
    const { shape } = job;
    const fileOf = (given: JobShape): JobFile => jobFileOf(given, job.name, instances, this.#plan.speed);
    if (isSubmitted) {
      await this.#change(job, async () => {
        if (event.type === 'scale') return this.#api.call('scaleJob', { name: job.name, body: { instances } });
        if (shape.kind === 'service') return this.#api.submit(fileOf(shape));
        await this.#untilEndsAreKnown();
        await changeBatch(this.#api, job, { shape, rerun: event.rerun, fileOf });
        // A submission also starts a stopped job, even where the replay's file came out the same.
        return this.#setGoal(job, 'start');
      });
    } else if (instances > 0 || recordedInstances === 0) {
      this.#stage.jobs.set(job.name, job);
      job.sentShape = shape;
      await this.requests.add(job, () => this.#api.submit(fileOf(shape)));
    }
  }

  async #setGoal(job: ReplayedJob, goal: 'stop' | 'start' | 'delete'): Promise<void> {
    if (goal === 'stop' && job.shape.kind === 'batch') await this.#untilEndsAreKnown();
    if (goal !== 'start' || (await this.#isStopped(job))) await this.#api.call(`${goal}Job`, { name: job.name });
  }

  /** A batch job can finish sooner than it did in the trace. A start would then run it all again. */
  async #isStopped({ name }: ReplayedJob): Promise<boolean> {
    return ['stopping', 'stopped'].includes((await this.#api.call('getJob', { name })).status);
  }

  #change(job: ReplayedJob, send: () => Promise<unknown>): Promise<void> {
    return this.requests.add(job, () =>
      send().catch((error: unknown) => {
        // The scheduler forgets old finished jobs by itself.
        if (!String(error).includes('job-not-found')) throw error;
      }),
    );
  }
}
