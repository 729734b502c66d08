import { fateOf } from '@paceline/core';
import type { MesosTaskState, StatusUpdate, TaskAddress } from '@paceline/mesos/codec';
import type { WorkloadNeeds } from '../workloads/needs.js';
import { Safeguard } from './safeguard.js';

/** Late news of a task that has ended looks like a stray, so the master is asked again after this time. */
const SECOND_LOOK_MS = 1000;
/** Further ones are found by a later reconciliation. */
const MAX_STRAYS = 1_000_000;

interface Stray extends TaskAddress {
  readonly secondLookAtMs: number;
}

/** A stray is a task that Mesos holds for us and the store does not know. It is killed, unless there are many. */
export class Strays {
  readonly safeguard: Safeguard<Stray>;
  readonly #needs: Pick<WorkloadNeeds, 'context' | 'controls' | 'tasks'>;
  readonly #byId = new Map<string, Stray>();

  constructor(needs: Pick<WorkloadNeeds, 'context' | 'controls' | 'tasks'>) {
    this.#needs = needs;
    this.safeguard = new Safeguard(needs.context.settings.recoveriesPerSecond);
  }

  values(): IterableIterator<TaskAddress> {
    return this.#byId.values();
  }

  note({ taskId, agentId, reason }: StatusUpdate, state: MesosTaskState): void {
    const { context, tasks } = this.#needs;
    if (fateOf(state) !== 'live') {
      this.forget(taskId);
      return;
    }
    let stray = this.#byId.get(taskId);
    if (!stray) {
      if (this.#byId.size >= MAX_STRAYS) return;
      this.#byId.set(taskId, (stray = { taskId, agentId, secondLookAtMs: context.nowMs + SECOND_LOOK_MS }));
      this.safeguard.add(stray);
    }
    if (reason === 'REASON_RECONCILIATION' && context.nowMs >= stray.secondLookAtMs) this.safeguard.markDue(stray);
    else if (this.safeguard.has(stray)) tasks.reconciler.ask(stray, stray.secondLookAtMs);
  }

  forget(taskId: string): void {
    const stray = this.#byId.get(taskId);
    if (!stray) return;
    this.#byId.delete(taskId);
    this.#needs.tasks.kills.forget(taskId);
    // One that we killed goes on counting towards the threshold.
    if (this.safeguard.has(stray)) this.safeguard.forget(stray);
  }

  killDue(): void {
    const { context, controls, tasks } = this.#needs;
    const { safeguard } = this;
    if (safeguard.judge(context.nowMs, (count) => count > context.settings.confirmAboveTasks)) {
      const cause = `Mesos runs ${safeguard.size} tasks that the store does not know, so they are not being killed.`;
      const remedy = 'Check that this is the right store. To kill them, run `paceline recovery confirm`.';
      context.step.warn('kills-paused', `${cause} ${remedy}`);
    }
    const fromMs = controls.mayKill && controls.subscription ? -Infinity : Infinity;
    for (const stray of safeguard.take(context.nowMs, fromMs)) tasks.kills.kill(stray, context.nowMs);
  }
}
