// Mesos runs no readiness check for the Docker executor or a custom one, so the leader probes those tasks itself.
import { DeadlineQueue } from '@paceline/core';
import { isCheckedByMesos, readinessWaitsOf, type ReadinessSpec } from '@paceline/taskbuilder';
import type { Context } from '../records/context.js';
import type { Task } from './task.js';

const MAX_PROBES_AT_ONCE = 256;

/** One request to a task's own host port. */
export interface Probe {
  readonly taskId: string;
  readonly hostname: string;
  readonly port: number;
  /** For a GET request. Without it, the probe only connects. */
  readonly path: string | undefined;
  readonly timeoutMs: number;
}

/** The check, while the task is due probes: it runs, is wanted, and has yet to pass. */
export function probedCheckOf({ status, assignment }: Task): ReadinessSpec | undefined {
  if (status.state !== 'running' || status.stop || status.readiness?.state === 'passing') return undefined;
  const outline = assignment?.template.outline;
  return outline && !isCheckedByMesos(outline) ? outline.readiness : undefined;
}

/** Undefined for a task that was adopted after a restore, while its host or its port is unknown. */
function probeOf(task: Task, check: ReadinessSpec): Probe | undefined {
  if (check.type === 'command') return undefined;
  const { hostname, id } = task.agent.info;
  const port = task.ports[task.assignment?.template.outline.ports?.findIndex(({ name }) => name === check.port) ?? -1];
  if (port === undefined || hostname === id) return undefined;
  const path = check.type === 'http' ? (check.path ?? '/') : undefined;
  return { taskId: task.taskId, hostname, port, path, timeoutMs: readinessWaitsOf(check).timeoutMs };
}

/** When each task is probed next. A task that no longer needs it is dropped once its turn has come. */
export class Probes {
  readonly #context: Context;
  /** Each is in just one of the three collections below. */
  readonly #watched = new Set<Task>();
  readonly #waiting = new DeadlineQueue<Task>();
  /** By job id. The jobs take turns, so that one with many silent tasks does not hold up the others. */
  readonly #due = new Map<number, Set<Task>>();
  readonly #underWay = new Map<Probe, Task>();

  constructor(context: Context) {
    this.#context = context;
  }

  get nextDueAtMs(): number {
    return this.#waiting.nextDueAtMs;
  }

  /** Call when a task with a readiness check is loaded, or its status has changed. */
  watch(task: Task): void {
    const check = probedCheckOf(task);
    if (!check || this.#watched.has(task)) return;
    const { runningSinceMs, sinceMs } = task.status;
    this.#watched.add(task);
    this.#waiting.add((runningSinceMs ?? sinceMs) + readinessWaitsOf(check).delayMs, task);
  }

  /** The probes to start now. Each must come back to `finish`. */
  take(): Probe[] {
    const { nowMs } = this.#context;
    for (let task; (task = this.#waiting.takeDue(nowMs));) {
      this.#due.set(task.jobId, (this.#due.get(task.jobId) ?? new Set<Task>()).add(task));
    }
    const probes: Probe[] = [];
    for (const [jobId, tasks] of this.#due) {
      const [task] = tasks;
      if (!task || this.#underWay.size >= MAX_PROBES_AT_ONCE) break;
      tasks.delete(task);
      this.#due.delete(jobId);
      if (tasks.size > 0) this.#due.set(jobId, tasks);
      const check = probedCheckOf(task);
      const probe = check && probeOf(task, check);
      if (probe) {
        this.#underWay.set(probe, task);
        probes.push(probe);
      } else this.#putBack(task);
    }
    return probes;
  }

  /** Frees the probe's place, and lets `judge` change its task unless the result has come too late to matter. */
  finish(probe: Probe, judge: (task: Task, check: ReadinessSpec) => void): void {
    const task = this.#underWay.get(probe);
    if (!task) return;
    this.#underWay.delete(probe);
    const check = probedCheckOf(task);
    if (check) judge(task, check);
    this.#putBack(task);
  }

  #putBack(task: Task): void {
    const check = probedCheckOf(task);
    if (check) this.#waiting.add(this.#context.nowMs + readinessWaitsOf(check).intervalMs, task);
    else this.#watched.delete(task);
  }
}
