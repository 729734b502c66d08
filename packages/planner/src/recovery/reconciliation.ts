import type { StatusUpdate } from '@paceline/mesos/codec';
import type { Cluster } from '../cluster/cluster.js';
import { required } from '../records/assert.js';
import type { Task } from '../tasks/task.js';
import type { WorkloadNeeds } from '../workloads/needs.js';
import type { Doubts } from './doubts.js';
import { updateFromMaster } from './master-update.js';
import type { Strays } from './strays.js';
import { askAboutSidecars } from '../tasks/members.js';

const TASKS_RECONCILED_PER_MS = 25;
const HEAD_START_MS = 1000;
const LIST_PATIENCE_MS = 500;
/** A look at a task costs much less than a sweep of its instance. */
const VISITS_PER_INSTANCE = 5;
const MIN_DOUBT_GAP_MS = 5000;
const MS_PER_DOUBT = 5;

type Needs = Pick<WorkloadNeeds, 'context' | 'controls' | 'tasks'> & {
  readonly cluster: Cluster;
  readonly doubts: Doubts;
  readonly strays: Strays;
};

/** Decides when the master is asked about which tasks. */
export class Reconciliation {
  readonly #needs: Needs;
  #startedAtMs = 0;
  #unvisited: Iterator<Task, undefined> | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  startIfDue(): void {
    const { context, controls } = this.#needs;
    if (controls.subscription && context.nowMs >= this.#startedAtMs + context.settings.reconcileIntervalMs)
      this.start();
  }

  start(): void {
    const { context, controls, tasks, strays } = this.#needs;
    // Offers would wait behind a flood of answers, so they get a head start. A held store has no use for them.
    const roundMs = controls.isHeld ? 0 : Math.floor(tasks.stored.size / TASKS_RECONCILED_PER_MS);
    // The master's own list comes first. It may prove the store old, which changes what the absence of a task means.
    const listAtMs = context.nowMs + Math.min(roundMs, HEAD_START_MS);
    context.timers.set({ kind: 'list-tasks' }, listAtMs);
    const askAtMs = listAtMs + roundMs + LIST_PATIENCE_MS;
    context.timers.set({ kind: 'ask-unheard' }, askAtMs);
    tasks.reconciler.startRound(strays.values(), askAtMs);
    tasks.startRound();
    this.#unvisited = undefined;
    this.#startedAtMs = context.nowMs;
  }

  /** Asks by name about the tasks that the master's list left out, a budget at a time. */
  askUnheard(): void {
    const { context, tasks } = this.#needs;
    this.#unvisited ??= tasks.stored.values();
    const budget = VISITS_PER_INSTANCE * context.settings.instancesPerTurn;
    for (let visits = 0; visits < budget && tasks.unheardCount > 0; visits++) {
      const task = required(this.#unvisited.next().value, 'an unheard task');
      // While an ACCEPT may still be on its way, the master would call its tasks gone.
      if (!tasks.noteHeard(task) || task.launchId !== undefined) continue;
      tasks.reconciler.ask(task, context.nowMs);
      askAboutSidecars(tasks.reconciler, task, context.nowMs);
    }
    if (tasks.unheardCount > 0) context.timers.set({ kind: 'ask-unheard' }, context.nowMs + 1);
    else this.#unvisited = undefined;
  }

  /**
   * Mesos sends no update when the agent of an unreachable task is replaced, or returns without it. So this asks about
   * such tasks now and then, and returns the ends that it can tell by itself.
   */
  reviewDoubts(): StatusUpdate[] {
    const { context, controls, cluster, tasks, doubts } = this.#needs;
    const mayBeWrongMaster = doubts.areTooMany(doubts.safeguard.unconfirmed.size);
    const ends: StatusUpdate[] = [];
    for (const task of controls.subscription ? tasks.inDoubt : []) {
      if (task.launchId !== undefined) continue;
      const isReplaced = task.agent.isReplaced && !cluster.isListOld;
      const isGone = isReplaced && !(mayBeWrongMaster && task.status.mesosState === 'TASK_UNKNOWN');
      const message = `Its agent was replaced by a new one on ${task.hostname}`;
      if (isGone) ends.push(updateFromMaster(task, 'TASK_LOST', 'REASON_AGENT_REMOVED', message));
      else tasks.reconciler.ask(task, context.nowMs);
    }
    const gapMs = Math.max(MIN_DOUBT_GAP_MS, (tasks.inDoubt.size - ends.length) * MS_PER_DOUBT);
    context.timers.set({ kind: 'doubts' }, context.nowMs + gapMs);
    return ends;
  }
}
