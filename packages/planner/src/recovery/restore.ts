import { fateOf } from '@paceline/core';
import { v1, type StatusUpdate } from '@paceline/mesos/codec';
import { parseMemberId, parseTaskId } from '@paceline/taskbuilder';
import type { Cluster } from '../cluster/cluster.js';
import type { Template } from '../jobs/template.js';
import { Refusal } from '../records/refusal.js';
import { launchedStatus, originOf, Task } from '../tasks/task.js';
import type { WorkloadNeeds } from '../workloads/needs.js';
import type { Schedules } from '../workloads/schedules/schedules.js';
import { updateFromMaster } from './master-update.js';
import type { Strays } from './strays.js';

/** Agents that have not returned after a master failover can keep their tasks unanswered for ten minutes. */
const RECONCILE_PATIENCE_MS = 60_000;

type TaskId = NonNullable<ReturnType<typeof parseTaskId>>;
type Needs = WorkloadNeeds & { readonly cluster: Cluster; readonly strays: Strays; readonly schedules: Schedules };

/** A later version may list the same ports in another order. */
function inOrderOf({ outline }: Template, listed: readonly v1.Port.$Properties[]): number[] {
  const named = (outline.ports ?? []).flatMap(({ name }) => listed.find((port) => port.name === name) ?? []);
  return (named.length === outline.ports?.length ? named : listed).map(({ number }) => number);
}

/** A restored store, or an old copy of one, is older than the cluster. While it is held, it learns what has happened since. */
export class Restore {
  adoptedCount = 0;
  readonly #needs: Needs;
  /** While the store is held, and once the operator API has been asked: the ports of tasks, by their id. */
  #listedPorts: ReadonlyMap<string, readonly v1.Port.$Properties[]> | undefined;
  /** It has been held in this term, so one more task that is newer than it proves nothing. */
  #isKnownToBeOld: boolean;

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#isKnownToBeOld = needs.controls.isHeld;
  }

  get needsListedTasks(): boolean {
    return this.#needs.controls.isHeld && !this.#listedPorts;
  }

  /** Learns from news of a task that the store lacks, and returns the task if it was adopted. */
  meet(update: StatusUpdate): Task | undefined {
    const { context, controls } = this.#needs;
    const id = parseTaskId(update.taskId);
    if (!id) return undefined;
    if (!this.#isKnownToBeOld && context.runs.isFromNewerStore(id.run)) {
      this.#isKnownToBeOld = true;
      controls.switch({ restore: 'held' });
      const cause = `Mesos has the task ${update.taskId}, which is newer than this store, so nothing is launched or killed.`;
      const remedy = 'Start the scheduler on the current store. If that is lost, see `paceline recovery status`.';
      context.step.warn('store-is-old', `${cause} ${remedy}`);
    }
    context.runs.noteLaunched(id.run);
    return controls.isHeld ? this.#adopt(id, update) : undefined;
  }

  /** Keeps the ports that updates do not tell, and returns the successes that Mesos still remembers. */
  readListedTasks(listed: v1.master.Response.GetTasks.$Properties): StatusUpdate[] {
    const { context, controls, tasks } = this.#needs;
    const ours = (some: readonly v1.Task.$Properties[] | null | undefined): v1.Task.$Properties[] =>
      (some ?? []).filter((task) => task.framework_id.value === controls.record.frameworkId);
    const completed = ours(listed.completed_tasks);
    const others = [listed.tasks, listed.pending_tasks, listed.unreachable_tasks].flatMap(ours);
    for (const { task_id } of [...others, ...completed])
      context.runs.noteLaunched(parseTaskId(task_id.value)?.run ?? 0);
    const ports = new Map<string, v1.Port.$Properties[]>();
    for (const { task_id, discovery } of others) {
      const { taskId } = parseMemberId(task_id.value);
      ports.set(taskId, [...(ports.get(taskId) ?? []), ...(discovery?.ports?.ports ?? [])]);
    }
    this.#listedPorts = ports;
    if (controls.subscription) tasks.reconciler.askForAll();
    return completed
      .filter((task) => task.state === v1.TaskState.TASK_FINISHED)
      .map(({ task_id, agent_id }) =>
        updateFromMaster({ taskId: task_id.value, agentId: agent_id.value }, 'TASK_FINISHED', 'REASON_RECONCILIATION'),
      );
  }

  subscribe(): void {
    const { controls } = this.#needs;
    if (!controls.isHeld) throw new Refusal('not-restored', 'This store was not restored, so it subscribes by itself.');
    controls.save({ restore: 'held' });
  }

  confirm(): void {
    const { context, controls } = this.#needs;
    if (!controls.isHeld) return;
    this.#checkReconciled();
    this.#listedPorts = undefined;
    context.runs.passUnseen();
    controls.switch({ restore: undefined, confirmedAtMs: this.#needs.schedules.nowMs });
  }

  #checkReconciled(): void {
    const { context, controls, tasks } = this.#needs;
    const { record, subscription } = controls;
    if (record.restore === 'waiting') {
      throw new Refusal('not-reconciled', 'The restored store has not seen Mesos. Let it subscribe first.');
    }
    if (!subscription)
      throw new Refusal('not-reconciled', 'The scheduler is not subscribed yet. Try again once it is.');
    const sinceMs = context.nowMs - subscription.sinceMs;
    const isAwaited = tasks.unheardCount + tasks.reconciler.unanswered > 0 && sinceMs < RECONCILE_PATIENCE_MS;
    if (sinceMs < 1000 || !this.#listedPorts || isAwaited) {
      throw new Refusal('not-reconciled', 'Mesos has not answered for every task yet. Try again in a moment.');
    }
  }

  /** Takes in a task that was launched after the backup. What a service's task runs is not known. */
  #adopt(id: TaskId, { taskId, agentId, state }: StatusUpdate): Task | undefined {
    const { context, cluster, jobs, tasks, strays } = this.#needs;
    const job = jobs.byName.get(id.job);
    if (!job || !agentId || !state || id.run < job.record.executionFirstRun) return undefined;
    const isNewSuccess = state === 'TASK_FINISHED' && job.kind === 'batch' && job.isOpen(id.instance);
    if (fateOf(state) !== 'live' && !isNewSuccess) return undefined;
    const template = job.target.templateFor(id.instance);
    // Only the master's list tells its ports. Every task is asked about again once that has come.
    if (!this.#listedPorts && template.outline.ports && !isNewSuccess) return undefined;

    const agent = cluster.retain(agentId, agentId);
    const launch = {
      ...id,
      jobId: job.id,
      version: job.isService ? -job.record.version : job.record.version,
      execution: job.record.execution,
      agentId,
      hostname: agent.info.hostname,
      ports: inOrderOf(template, this.#listedPorts?.get(taskId) ?? []),
      launchedAtMs: context.nowMs,
    };
    const assignment = { job, version: job.target, template };
    const task = new Task(originOf(launch, agent), id.run, id.instance, launchedStatus(context.nowMs), assignment);
    tasks.add(task);
    tasks.noteStored(task, launch.ports);
    strays.forget(taskId);
    context.step.writes.push({ type: 'launches', tasks: [task], status: task.status, adopted: true });
    this.adoptedCount++;
    return task;
  }
}
