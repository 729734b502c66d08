import { KillTracker, Reconciler, type Fate } from '@paceline/core';
import type { Agent } from '../cluster/agent.js';
import type { Cluster } from '../cluster/cluster.js';
import { addUsage, noUsage, type Usage } from '../cluster/usage.js';
import type { JobTable } from '../jobs/job-table.js';
import type { Job } from '../jobs/job.js';
import type { PoolTree } from '../pools/pool-tree.js';
import { required } from '../records/assert.js';
import { Attached } from '../records/attached.js';
import type { Context } from '../records/context.js';
import type { StopCause, TaskStatus } from '../records/stored.js';
import { AgentTasks } from './agent-tasks.js';
import { addCount, changeIn, Counted, flagsOf } from './counted.js';
import { NO_TASKS, type Instance } from './instance.js';
import { JobTasks } from './job-tasks.js';
import { StoredTasks } from './stored-tasks.js';
import { StatusWrites } from './status-writes.js';
import type { Assignment, Task } from './task.js';
import { Transitions } from './transitions.js';
import { killOrphans } from './members.js';

/** Placement keeps counts of its own, which the very next placement depends on. */
export interface TaskListener {
  /** The task's `Counted` flags have changed. */
  onCounted(task: Task, assignment: Assignment, before: number, after: number): void;
  onUnassigned(assignment: Assignment): void;
  /** Whether the job's tasks must stay together, and are somewhere else. */
  isApart(job: Job, agent: Agent): boolean;
}

/** Every task that has not ended, and the only place where one is changed. Each change marks its instance or job dirty. */
export class TaskTable {
  liveCount = 0;
  /** Tasks that Mesos has not spoken of in this round of reconciliation, and that have not been asked about. */
  unheardCount = 0;
  readonly used: Usage = noUsage();
  readonly kills = new KillTracker();
  readonly reconciler = new Reconciler();
  readonly writes = new StatusWrites();
  readonly transitions = new Transitions();
  readonly #context: Context;
  readonly #cluster: Cluster;
  readonly #jobs: JobTable;
  readonly #listener: () => TaskListener;
  readonly #stored = new StoredTasks();
  readonly #inDoubt = new Set<Task>();
  /** A task is here from the step that stores its launch. */
  readonly stored: Pick<StoredTasks, 'withId' | 'withEncodedId' | 'size' | 'values'> = this.#stored;
  readonly inDoubt: ReadonlySet<Task> = this.#inDoubt;
  readonly #byJob: Attached<Job, JobTasks>;
  readonly #byAgent = new Attached<Agent, AgentTasks>(() => new AgentTasks());
  readonly #dirty: Instance[] = [];
  #round = 0;

  constructor(context: Context, cluster: Cluster, pools: PoolTree, jobs: JobTable, listener: () => TaskListener) {
    this.#context = context;
    this.#cluster = cluster;
    this.#jobs = jobs;
    this.#listener = listener;
    this.#byJob = new Attached((job) => new JobTasks(job, pools));
  }

  of(job: Job): JobTasks {
    return this.#byJob.of(job);
  }

  on(agent: Agent): Readonly<AgentTasks> {
    return this.#byAgent.of(agent);
  }

  instanceOf({ assignment, instance }: Task): Instance | undefined {
    return assignment && this.of(assignment.job).instances.get(instance);
  }

  /** For looking only, so a task that stands alone gets no `Instance` for it. */
  peekAtInstance(task: Task): Pick<Instance, 'job' | 'number' | 'tasks'> | undefined {
    const job = task.assignment?.job;
    return job && this.of(job).instances.isAlone(task)
      ? { job, number: task.instance, tasks: [task] }
      : this.instanceOf(task);
  }

  ensureInstance(job: Job, number: number): Instance {
    return this.of(job).instances.ensure(number);
  }

  forgetInstance({ job, number }: Instance): void {
    this.of(job).instances.delete(number);
  }

  markDirty(instance: Instance | undefined): void {
    if (!instance || instance.isDirty) return;
    instance.isDirty = true;
    this.#dirty.push(instance);
  }

  /** Hands each dirty instance to `reconcile`, which must call `noteReconciled`. */
  drainDirty(reconcile: (instance: Instance) => void): void {
    for (const instance of this.#dirty) if (instance.isDirty) reconcile(instance);
    this.#dirty.length = 0;
  }

  /** A task may stand alone if it is live and kept, and either needs no decision or is about to be swept. */
  add(task: Task, mayStandAlone = false): void {
    const { agent, assignment } = task;
    if (this.#byAgent.of(agent).count++ === 0) this.#cluster.retain(task.agentId, task.hostname);
    if (task.fate === 'in-doubt') this.#inDoubt.add(task);
    if (assignment) this.#index(task, assignment, 1);
    if (mayStandAlone && assignment && this.of(assignment.job).instances.addAlone(task)) {
      this.#recount(task, undefined);
      this.#jobs.markDirty(assignment.job);
      return;
    }
    const instance = assignment && this.ensureInstance(assignment.job, task.instance);
    // A literal makes an array of exactly one element; push would make room for seventeen.
    if (instance) instance.tasks = instance.tasks.length === 0 ? [task] : [...instance.tasks, task];
    this.#recount(task, instance);
    // Loading adds every task before its sweep, which must not all be reconciled in one turn.
    if (instance?.job.isSweeping) this.of(instance.job).instances.count(instance);
    else this.markDirty(instance);
  }

  startRound(): void {
    this.#round++;
    this.unheardCount = this.#stored.size;
  }

  /** Whether Mesos has yet to speak of it in this round. */
  isUnheard(task: Task): boolean {
    return task.heardInRound !== this.#round;
  }

  /** Returns whether that is the first time in this round. */
  noteHeard(task: Task): boolean {
    if (!this.isUnheard(task)) return false;
    task.heardInRound = this.#round;
    this.unheardCount--;
    return true;
  }

  /** Room has been reserved for it in this launch. */
  noteLaunch(task: Task, launchId: number): void {
    task.launchId = launchId;
  }

  noteStored(task: Task, ports: readonly number[]): void {
    task.ports = ports;
    task.isStored = true;
    task.heardInRound = this.#round;
    task.isKillable = task.launchId === undefined;
    this.#stored.set(task.run, task);
  }

  /** Its ACCEPT was answered or, with `isSettled`, has landed or never will. */
  noteAccepted(task: Task, isSettled: boolean): void {
    if (isSettled) task.launchId = undefined;
    task.isKillable = true;
    this.scheduleKill(task);
  }

  setStatus(task: Task, status: TaskStatus, fate: Fate = task.fate): void {
    const job = task.assignment?.job;
    const isOnCourse = !status.stop && (fate === 'live' || status.state === 'succeeded');
    if (job?.kind === 'batch' && isOnCourse && this.of(job).instances.isAlone(task)) {
      const { instances } = this.of(job);
      instances.countAlone(task, -1);
      this.#write(task, status, fate);
      instances.countAlone(task, 1);
      this.#jobs.markDirty(job);
      return;
    }
    this.markDirty(this.instanceOf(task));
    if (fate === 'in-doubt') this.#inDoubt.add(task);
    else if (task.fate === 'in-doubt') this.#inDoubt.delete(task);
    this.#write(task, status, fate);
    if (!job) this.#recount(task, undefined);
  }

  /** Decides, for good, that a task must die. The first cause stands, unless this one overrides it. */
  stop(task: Task, cause: StopCause, overrides = false): void {
    if (task.status.stop && !overrides) return;
    // It leaves the endpoints now, and load balancers get some time to notice.
    const delayMs = task.isReady ? (task.assignment?.job.policy.killDelayMs ?? 0) : 0;
    const killAtMs = task.status.stop?.killAtMs ?? this.#context.nowMs + delayMs;
    this.setStatus(task, { ...task.status, stop: { cause, killAtMs } });
    this.scheduleKill(task);
  }

  scheduleKill(task: Task): void {
    const { stop } = task.status;
    if (stop && task.fate === 'live' && task.isKillable) this.kills.kill(task, stop.killAtMs);
    if (task.status.members) killOrphans(this.kills, task, this.#context.nowMs);
  }

  /** Takes a task out of its job. It stays in the table, to be killed if it returns. */
  unassign(task: Task): void {
    const { assignment } = task;
    if (!assignment) return;
    const { job } = assignment;
    const { instances } = this.of(job);
    const isDone = task.fate === 'ended' && instances.isAlone(task) && !job.isOpen(task.instance);
    const instance = isDone ? undefined : required(instances.get(task.instance), 'an instance');
    this.#count(task, 0);
    task.assignment = undefined;
    if (!instance) instances.delete(task.instance);
    else instance.tasks = instance.tasks.length === 1 ? NO_TASKS : instance.tasks.filter((other) => other !== task);
    this.#index(task, assignment, -1);
    this.#listener().onUnassigned(assignment);
    this.#recount(task, undefined);
    this.markDirty(instance);
    if (task.status.reached === 'running' && assignment.template.outline.timeLimitMs !== undefined)
      this.#context.timers.cancel({ kind: 'time-limit', taskId: task.taskId });
  }

  /** Drops a task whose status says that it has ended. */
  remove(task: Task): void {
    this.unassign(task);
    this.#count(task, 0);
    if (task.isStored && this.#stored.delete(task.run)) this.noteHeard(task);
    if (task.status.stop) this.kills.forget(task.taskId);
    this.reconciler.noteUpdate(task);
    const onAgent = this.#byAgent.of(task.agent);
    if (--onAgent.count > 0) return;
    this.#cluster.directory.release(task.agentId);
    if (task.agent.inverseOfferId !== undefined) this.#cluster.markChanged(task.agent);
  }

  /** Brings the counts up to date with the instance, its tasks and its job. */
  noteReconciled(instance: Instance, isSurging: boolean): void {
    instance.isDirty = false;
    instance.surgingSinceMs = isSurging ? (instance.surgingSinceMs ?? this.#context.nowMs) : undefined;
    for (const task of instance.tasks) this.#recount(task, instance);
    this.of(instance.job).instances.count(instance);
  }

  recountAlone(task: Task): void {
    this.#recount(task, undefined);
  }

  recountTask(task: Task): void {
    this.#recount(task, this.instanceOf(task));
  }

  #write(task: Task, status: TaskStatus, fate: Fate): void {
    task.status = this.writes.shared(status);
    task.fate = fate;
    if (task.isStored) this.writes.add(task);
  }

  #recount(task: Task, instance: Instance | undefined): void {
    const isSurging = instance?.isSurging ?? false;
    let flags = flagsOf(task, isSurging);
    const job = task.assignment?.job;
    if (flags & Counted.current && job?.isService && this.#listener().isApart(job, task.agent)) {
      task.isApart = true;
      flags = flagsOf(task, isSurging);
    }
    this.#count(task, flags);
  }

  #count(task: Task, after: number): void {
    const { countedAs: before, assignment } = task;
    if (before === after) return;
    task.countedAs = after;
    const liveChange = changeIn(Counted.live, before, after);
    if (liveChange !== 0) {
      const onAgent = this.#byAgent.of(task.agent);
      this.liveCount += liveChange;
      onAgent.liveCount += liveChange;
      if (assignment) addUsage(onAgent.used, assignment.template.usage, liveChange);
      if (assignment?.template.need.part) {
        onAgent.usedInParts ??= { reserved: noUsage(), unreserved: noUsage() };
        addUsage(onAgent.usedInParts[assignment.template.need.part], assignment.template.usage, liveChange);
      }
      if (assignment) addUsage(this.used, assignment.template.usage, liveChange);
    }
    if (!assignment) return;
    this.of(assignment.job).countTask(task, assignment, before, after);
    this.#listener().onCounted(task, assignment, before, after);
  }

  #index(task: Task, { job, version, template }: Assignment, change: 1 | -1): void {
    const ofJob = this.of(job);
    const onAgent = this.#byAgent.of(task.agent);
    const action = change > 0 ? 'add' : 'delete';
    addCount(ofJob.countsByVersion, version, change);
    if (task.isOfUnknownVersion) ofJob.ofUnknownVersion[action](task);
    if (job.isService) onAgent.ofServices[action](task);
    for (const port of template.need.staticPorts) addCount(onAgent.staticPorts, port, change);
  }
}
