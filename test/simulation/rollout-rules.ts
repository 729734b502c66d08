// The rules of rollouts and scaling, checked against everything that a story has stored.
import type { JobRecord, TaskRecord, TaskStatus, VersionRecord, Write } from '@paceline/planner';
import { parseTaskId } from '@paceline/taskbuilder';
import type { World } from './world/world.js';

const KILL_DELAY_MS = 2000;

const taskOf = ({ spec, generation }: VersionRecord) =>
  JSON.stringify([
    spec.command,
    spec.env,
    spec.healthCheck,
    spec.readiness,
    spec.container,
    spec.ports?.[0]?.name,
    generation,
  ]);

export function checkRollouts(world: World) {
  const rules = new Rules(world.referee);
  for (const write of world.store.writes) rules.apply(write);
}

class Rules {
  readonly #referee: World['referee'];
  readonly #jobs = new Map<number, JobRecord>();
  readonly #versions = new Map<string, VersionRecord>();
  readonly #tasks = new Map<number, TaskRecord>();
  /** By job: when its update failed, and the instances that ran another task then. */
  readonly #failures = new Map<number, { atMs: number; behind: Set<number> }>();

  constructor(referee: World['referee']) {
    this.#referee = referee;
  }

  apply(write: Write) {
    if (write.type === 'version') this.#noteVersion(write.record);
    if (write.type === 'job') this.#noteJob(write.record);
    if (write.type === 'statuses') for (const run of write.runs) this.#noteStatus(run, write.status);
    for (const task of write.type === 'launches' ? write.tasks : []) {
      const { run, jobId, job, instance, version, launchedAtMs } = task;
      if (this.#tasks.has(run) || this.#version(jobId, version)?.spec.kind !== 'service') continue;
      this.#tasks.set(run, { run, jobId, job, instance, version, launchedAtMs, status: {} } as TaskRecord);
      this.#checkLaunch(this.#tasks.get(run)!);
    }
  }

  #version(jobId: number, version: number) {
    return this.#versions.get(`${jobId}/${version}`);
  }

  #tasksOf(id: number) {
    return [...this.#tasks.values()].filter(({ jobId }) => jobId === id);
  }

  #isReady({ jobId, version, status: { state, health, readiness, stop } }: TaskRecord) {
    if (readiness && readiness.state !== 'passing') return false;
    return state === 'running' && !stop && (health === 'healthy' || !this.#version(jobId, version)!.spec.healthCheck);
  }

  /** The story's users name no version, so each rollback must go to a task that has run. */
  #noteVersion(record: VersionRecord) {
    const { jobId, version, cause, spec } = record;
    this.#versions.set(`${jobId}/${version}`, record);
    if (cause !== 'scale') this.#failures.delete(jobId);
    if (cause !== 'rollback' || spec.kind !== 'service') return;
    const hasRun = this.#tasksOf(jobId).some(
      (task) => task.status.reached === 'running' && taskOf(this.#version(jobId, task.version)!) === taskOf(record),
    );
    this.#referee.require(hasRun, `${spec.name} was rolled back, as version ${version}, to a task that never ran`);
  }

  #noteJob(record: JobRecord) {
    const { id, version, rollout, updatedAtMs } = record;
    const wasFailed = this.#jobs.get(id)?.rollout?.state === 'failed';
    this.#jobs.set(id, record);
    if (rollout?.state !== 'failed') this.#failures.delete(id);
    else if (!wasFailed) {
      const failed = taskOf(this.#version(id, version)!);
      const behind = this.#tasksOf(id).filter(
        (task) => this.#isReady(task) && taskOf(this.#version(id, task.version)!) !== failed,
      );
      this.#failures.set(id, { atMs: updatedAtMs, behind: new Set(behind.map(({ instance }) => instance)) });
    }
  }

  #noteStatus(run: number, status: TaskStatus) {
    const task = this.#tasks.get(run);
    if (task) this.#tasks.set(run, { ...task, status });
  }

  /** An instance that a failed update did not move never gets that update's task. */
  #checkLaunch({ jobId, job, instance, version, launchedAtMs }: TaskRecord) {
    const failure = this.#failures.get(jobId);
    if (!failure?.behind.has(instance) || launchedAtMs <= failure.atMs) return;
    const failed = this.#version(jobId, this.#jobs.get(jobId)!.version)!;
    const isOwn = taskOf(this.#version(jobId, version)!) !== taskOf(failed);
    this.#referee.require(isOwn, `Instance ${instance} of ${job} came back as version ${version}, which had failed`);
  }
}

/** Makes a change of count, which must leave as many instances serving as there were, up to the new count. */
export function watchScaling<Answer>({ views, referee, store, time }: World, name: string, scale: () => Answer) {
  const served = () => views.endpoints().find(({ job }) => job === name)?.endpoints ?? [];
  const before = served().filter(({ inDoubt }) => !inDoubt);
  const answer = scale();
  const count = (endpoints: typeof before) => new Set(endpoints.map(({ instance }) => instance)).size;
  const least = Math.min(count(before), views.job(name).instances);
  const latestKillAtMs = time.nowMs + KILL_DELAY_MS;
  // An update may stop a task at the same moment, within its own limits. Only the store tells the two apart.
  time.after(5000, () => {
    const left = before.filter(({ taskId }) => {
      const { run } = parseTaskId(taskId)!;
      const stop = store.database.tasks.get(run)?.status.stop;
      if (wasEndingWhenStopped(run, store.writes)) return true;
      return stop?.cause !== 'scaled-down' || stop.killAtMs > latestKillAtMs;
    });
    referee.require(count(left) >= least, `Scaling ${name} left ${count(left)} of ${count(before)} instances serving`);
  });
  return answer;
}

/** Mesos was killing it already, as when a sidecar has failed, so the stop took nothing away. */
function wasEndingWhenStopped(run: number, writes: readonly Write[]) {
  const first = writes.find((write) => write.type === 'statuses' && write.status.stop && write.runs.includes(run));
  return first?.type === 'statuses' && first.status.state === 'killing';
}
