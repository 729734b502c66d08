import type { Fate } from '@paceline/core';
import type { MesosTaskState, StatusReport } from '@paceline/mesos/codec';
import type { Template } from '../jobs/template.js';
import type { TaskStatus } from '../records/stored.js';
import { fateAfter, nextStatus } from './statuses.js';
import type { Task } from './task.js';

/** What an update makes of a task. There is no status if it says nothing new. */
export interface Transition {
  readonly fate: Fate;
  readonly status: TaskStatus | undefined;
}

/** With all that it depends on. */
interface Known extends Transition {
  readonly report: StatusReport;
  readonly before: TaskStatus;
  readonly fateBefore: Fate;
  readonly template: Template | undefined;
  readonly nowMs: number;
}

/** The tasks of a launch share their status and tend to report together, so the last answer is usually the next. */
export class Transitions {
  #last: Known | undefined;

  of(task: Task, report: StatusReport, state: MesosTaskState, nowMs: number): Transition {
    const { status: before, fate: fateBefore } = task;
    const template = task.assignment?.template;
    const last = this.#last;
    const isAlike = last?.report === report && last.before === before && last.fateBefore === fateBefore;
    if (isAlike && last.template === template && last.nowMs === nowMs) return last;
    const fate = fateAfter(report, state);
    const status = nextStatus(task, report, state, fate, nowMs);
    this.#last = { fate, status, report, before, fateBefore, template, nowMs };
    return this.#last;
  }
}
