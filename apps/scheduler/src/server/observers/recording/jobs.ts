import { isDeepStrictEqual } from 'node:util';
import type { JobSpec } from '@paceline/jobspec';
import type { InstanceCounts, JobRecord, VersionRecord, Views } from '@paceline/planner';
import type { TraceEvent } from '@paceline/trace';
import { shapeOf, tasksDiffer } from './shape.js';

const GOAL_EVENTS = { run: 'start', stop: 'stop', delete: 'delete' } as const;

type JobFacts = Pick<JobRecord, 'id' | 'name' | 'version' | 'execution' | 'goal'>;
type Ended = Pick<InstanceCounts, 'succeeded' | 'failed'>;

const NONE_ENDED: Ended = { succeeded: 0, failed: 0 };

/** One execution of a job. To a trace each is a job of its own, which need not wait for the one before. */
export class TracedJob {
  readonly number: number;
  facts: JobFacts;
  spec: JobSpec;
  revision = 0;
  /** Its unfinished instances were started afresh, and the trace has yet to say so. */
  hasUntoldRerun = false;
  /** Instances that had ended before the recording. The trace holds only the rest. */
  #endedBefore: Ended;
  /** Set for a batch job that was under way: what is left of it is numbered afresh, its live instances first. */
  readonly #renumbering: { readonly numbers: Map<number, number>; nextLive: number; nextNew: number } | undefined;

  constructor(number: number, facts: JobFacts, spec: JobSpec, endedBefore: Ended, liveBefore: number) {
    this.number = number;
    this.facts = facts;
    this.spec = spec;
    this.#endedBefore = endedBefore;
    const isUnderWay = spec.kind === 'batch' && endedOf(endedBefore) + liveBefore > 0;
    this.#renumbering = isUnderWay ? { numbers: new Map(), nextLive: 0, nextNew: liveBefore } : undefined;
  }

  get instances(): number {
    return Math.max(0, this.spec.instances - endedOf(this.#endedBefore));
  }

  /** Instances that had failed before the recording enter the trace with it. */
  noteRerun(): void {
    this.#endedBefore = { ...this.#endedBefore, failed: 0 };
    this.hasUntoldRerun = true;
  }

  instanceNumber(instance: number, wasLiveBefore: boolean): number {
    const fresh = this.#renumbering;
    if (!fresh) return instance;
    const number = fresh.numbers.get(instance) ?? (wasLiveBefore ? fresh.nextLive++ : fresh.nextNew++);
    fresh.numbers.set(instance, number);
    return number;
  }
}

export class JobRecorder {
  readonly #emit: (event: TraceEvent) => void;
  readonly #byId = new Map<number, TracedJob>();
  readonly #byName = new Map<string, TracedJob>();
  /** As the last snapshot found them. */
  #byNameAtSnapshot = new Map<string, TracedJob>();
  #nextJob = 0;

  constructor(emit: (event: TraceEvent) => void) {
    this.#emit = emit;
  }

  byId(jobId: number): TracedJob | undefined {
    return this.#byId.get(jobId);
  }

  byName(name: string): TracedJob | undefined {
    return this.#byName.get(name);
  }

  /** The execution that a task from before the snapshot belongs to, even if another has begun since. */
  byNameAtSnapshot(name: string): TracedJob | undefined {
    return this.#byNameAtSnapshot.get(name);
  }

  /** Jobs that are stopped, finished or waiting for their parents enter the trace only once they may run. */
  snapshot(views: Views, ms: number): void {
    for (const { name, status, version, execution, counts } of views.jobs({ limit: Infinity }).items) {
      const isActive = ['pending', 'running', 'updating', 'canary', 'rolling-back'].includes(status);
      const id = views.jobId(name);
      const spec = views.specAt(name, version);
      if (!isActive || !spec) continue;
      const awaited = spec.after && views.job(name).awaiting?.what;
      if (awaited === 'start' || (awaited && this.#byId.has(id))) continue;
      const facts = { id, name, version, execution, goal: 'run' } as const;
      const known = this.#byId.get(id);
      if (known?.facts.execution === execution) this.#change(known, facts, spec, false, ms);
      else this.#add(facts, spec, counts, liveOf(counts), ms);
    }
    this.#byNameAtSnapshot = new Map(this.#byName);
  }

  /** `versions` are those of the same commit. The views can be ahead of the commit, and a snapshot too. */
  noteJob(record: JobRecord, versions: readonly VersionRecord[], views: Views | undefined, ms: number): void {
    const known = this.#byId.get(record.id);
    if (known && (record.version < known.facts.version || record.execution < known.facts.execution)) return;
    const written = versions.findLast(({ version }) => version <= record.version);
    // A trace knows no parents, so work that waits for them is submitted at its release.
    if (record.awaiting?.what === 'start') this.noteRemoved(record.id, ms);
    else if (known && record.awaiting)
      this.#change(known, { ...record, version: known.facts.version }, known.spec, false, ms);
    else if (known?.facts.execution === record.execution) {
      const spec = written?.spec ?? (record.version > known.facts.version ? specOf(views, record) : undefined);
      const wasRestarted = versions.some(({ cause, version }) => cause === 'restart' && version > known.facts.version);
      this.#change(known, record, spec ?? known.spec, wasRestarted, ms);
    } else if (record.goal === 'run' && record.finishedAtMs === undefined) {
      const view = written?.cause === 'create' || known ? undefined : unlessDeleted(() => views?.job(record.name));
      const spec = written?.spec ?? known?.spec ?? specOf(views, record);
      if (spec) this.#add(record, spec, view?.counts ?? NONE_ENDED, 0, ms);
    }
  }

  /** For a rerun whose commit did not write the job. */
  tellRerun(job: TracedJob, ms: number): void {
    if (job.hasUntoldRerun && this.#byId.get(job.facts.id) === job) this.#change(job, job.facts, job.spec, false, ms);
  }

  noteRemoved(jobId: number, ms: number): void {
    const job = this.#byId.get(jobId);
    if (!job) return;
    if (job.facts.goal !== 'delete') this.#emit({ ms, type: 'delete', job: job.number });
    this.#byId.delete(jobId);
    if (this.#byName.get(job.facts.name) === job) this.#byName.delete(job.facts.name);
  }

  #add(facts: JobFacts, spec: JobSpec, { succeeded, failed }: Ended, live: number, ms: number): void {
    this.noteRemoved(facts.id, ms);
    // A template runs nothing, and its children are jobs of their own. A trace cannot tie a daemon's tasks to agents.
    if (spec.schedule || spec.kind === 'daemon') return;
    const job = new TracedJob(this.#nextJob++, facts, spec, { succeeded, failed }, live);
    this.#byId.set(facts.id, job);
    this.#byName.set(facts.name, job);
    this.#emit({ ms, type: 'submit', job: job.number, shape: shapeOf(spec, job.instances, 0) });
    if (live > 0) this.#emit({ ms, type: 'launched', job: job.number, instances: [...Array(live).keys()] });
  }

  #change(job: TracedJob, facts: JobFacts, spec: JobSpec, wasRestarted: boolean, ms: number): void {
    const { facts: before, spec: oldSpec, revision: oldRevision } = job;
    job.facts = facts;
    job.spec = spec;
    let { goal } = before;
    const rerun = job.hasUntoldRerun ? 'unfinished' : undefined;
    job.hasUntoldRerun = false;
    if (rerun || facts.version !== before.version) {
      if (wasRestarted || tasksDiffer(oldSpec, spec)) job.revision++;
      const shape = shapeOf(spec, job.instances, job.revision);
      if (rerun || !isDeepStrictEqual(shape, shapeOf(oldSpec, job.instances, oldRevision))) {
        this.#emit({ ms, type: 'submit', job: job.number, shape, rerun });
        // A submission also starts a stopped job.
        goal = 'run';
      } else if (spec.instances !== oldSpec.instances) {
        this.#emit({ ms, type: 'scale', job: job.number, instances: job.instances });
      }
    }
    if (facts.goal !== goal) this.#emit({ ms, type: GOAL_EVENTS[facts.goal], job: job.number });
  }
}

function endedOf({ succeeded, failed }: Ended): number {
  return succeeded + failed;
}

function liveOf({ starting, running, stopping, unreachable }: Readonly<InstanceCounts>): number {
  return starting + running + stopping + unreachable;
}

function specOf(views: Views | undefined, { name, version }: JobRecord): JobSpec | undefined {
  return unlessDeleted(() => views?.specAt(name, version));
}

/** The views can be ahead of the commit, and throw for a job that has been deleted since. */
function unlessDeleted<View>(read: () => View | undefined): View | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
