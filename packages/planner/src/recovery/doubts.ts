import type { Job } from '../jobs/job.js';
import { isOverdue } from '../tasks/causes.js';
import { mayStillRun, type Task } from '../tasks/task.js';
import { catchUp } from '../workloads/instances.js';
import type { WorkloadNeeds } from '../workloads/needs.js';
import { isFailure, judgeEnd } from '../workloads/endings.js';
import { Safeguard } from './safeguard.js';

/** Long enough for the rest of a burst to arrive, so that it is judged as a whole. */
const MIN_DELAY_MS = 1000;
/** A new subscription first gets this long to hear which tasks came back meanwhile. */
const RECONCILING_MS = 3000;

function giveUpAtMs({ assignment, status }: Task): number {
  const delayMs = mayStillRun(status) ? assignment?.job.policy.replaceUnreachableAfterMs : 0;
  return status.sinceMs + Math.max(MIN_DELAY_MS, delayMs ?? Infinity);
}

/** Tasks in doubt may still run. Their instances give them up only after a delay, slowly, and not all at once. */
export class Doubts {
  /** Holds the tasks in doubt that have not been given up. */
  readonly safeguard: Safeguard<Task>;
  readonly #needs: WorkloadNeeds;

  constructor(needs: WorkloadNeeds) {
    this.#needs = needs;
    this.safeguard = new Safeguard(needs.context.settings.recoveriesPerSecond);
  }

  /** Those that their instances, a stop or a drain still wait for. */
  awaited(isWanted: (task: Task) => boolean): Task[] {
    return [...this.safeguard.items()].filter(isWanted);
  }

  watch(task: Task): void {
    if (!task.assignment || task.status.givenUp) return;
    const { timers, nowMs } = this.#needs.context;
    this.safeguard.add(task);
    timers.setNoLaterThan({ kind: 'give-up', taskId: task.taskId }, Math.max(giveUpAtMs(task), nowMs + MIN_DELAY_MS));
  }

  /** The job's delay has changed. */
  watchAfresh(job: Job): void {
    for (const task of this.awaited(({ jobId }) => jobId === job.id)) {
      this.forget(task);
      this.watch(task);
    }
  }

  /** It has returned or ended. */
  forget(task: Task): void {
    this.safeguard.forget(task);
    this.#needs.context.timers.cancel({ kind: 'give-up', taskId: task.taskId });
  }

  noteDelayOver(task: Task): void {
    if (this.#needs.context.nowMs >= giveUpAtMs(task)) this.safeguard.markDue(task);
    else this.watch(task);
  }

  giveUpDue(): void {
    const { context, controls, tasks } = this.#needs;
    const { safeguard } = this;
    if (safeguard.judge(context.nowMs, (count) => this.areTooMany(count))) {
      const cause = `${safeguard.size} tasks are unreachable or unknown to Mesos at once, so they are not being replaced.`;
      const remedy = 'Check the network and --master. If they are really gone, run `paceline recovery confirm`.';
      context.step.warn('replacements-paused', `${cause} ${remedy}`);
    }
    const fromMs =
      controls.subscription && !controls.isHeld ? controls.subscription.sinceMs + RECONCILING_MS : Infinity;
    for (const task of safeguard.take(context.nowMs, fromMs)) {
      catchUp(this.#needs, task);
      const isCharged = isFailure(task.status);
      tasks.setStatus(task, { ...task.status, givenUp: true });
      judgeEnd(this.#needs, task, isCharged);
    }
  }

  /** At an operator's word. They fail, unless they were to be stopped anyway, and are killed if they return. */
  giveUpByForce(isMeant: (task: Task) => boolean): void {
    const { tasks } = this.#needs;
    for (const task of [...tasks.inDoubt].filter((one) => one.assignment && isMeant(one))) {
      catchUp(this.#needs, task);
      const { stop, givenUp } = task.status;
      const isCharged = !stop || isOverdue(task.status);
      this.forget(task);
      tasks.stop(task, 'given-up');
      if (!givenUp) {
        tasks.setStatus(task, { ...task.status, givenUp: true });
        judgeEnd(this.#needs, task, isCharged, true);
      }
    }
  }

  /** Whether this many tasks in doubt point at the network or the master, and not at their agents. */
  areTooMany(count: number): boolean {
    const { context, controls, tasks } = this.#needs;
    const { size, unconfirmed } = this.safeguard;
    if (count <= context.settings.confirmAboveShare * (tasks.liveCount + size)) return false;
    if (count > context.settings.confirmAboveTasks) return true;
    // A master that knows none of our tasks is the wrong one, however few they are.
    const knownCount = controls.subscription?.taskCount ?? 0;
    const isEveryTask = knownCount > 0 && unconfirmed.size >= knownCount;
    return isEveryTask && [...unconfirmed].every(({ status }) => status.mesosState === 'TASK_UNKNOWN');
  }
}
