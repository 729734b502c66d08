import type { Claim } from '@paceline/core';
import type { BuiltBatch, BuiltLaunch } from '@paceline/taskbuilder';
import type { Cluster } from '../cluster/cluster.js';
import type { Offers } from '../cluster/offers.js';
import type { Controls } from '../controls/controls.js';
import type { JobTable } from '../jobs/job-table.js';
import type { Job } from '../jobs/job.js';
import { isBeyondCaps } from '../placement/caps.js';
import { hasNoCpus, type AgentOffers } from '../placement/offer-index.js';
import type { Placements } from '../placement/pass.js';
import type { Placement } from '../placement/placement.js';
import { required } from '../records/assert.js';
import type { Context } from '../records/context.js';
import type { SecretTable } from '../secrets/secret-table.js';
import { launchedStatus, NO_PORTS, type Assignment, type Task } from '../tasks/task.js';
import type { TaskTable } from '../tasks/task-table.js';
import { nextAttemptOf, withGangVariables } from './gang-launch.js';
import { requestsFor, type Build, type Launch } from './launch.js';
import type { PortRotations } from './port-rotations.js';

/** A trip to a worker costs the same whatever it carries. Building this many takes only a few milliseconds. */
const TASKS_PER_BATCH = 2048;
const REFUSE_NO_CPUS_SECONDS = 5;
/** Short, since a smaller task may be submitted at any time. */
const REFUSE_TOO_SMALL_SECONDS = 1;
/** A launch that has caused no update in this time may have been dropped. */
const SILENT_LAUNCH_MS = 10_000;

interface Needs {
  readonly context: Context;
  readonly controls: Controls;
  readonly cluster: Cluster;
  readonly offers: Offers;
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
  readonly secrets: SecretTable;
  readonly placement: Placement;
  readonly portRotations: PortRotations;
  /** The task has ended as failed, and is still in its job. */
  onBuildFailure(task: Task): void;
}

/** Every launch, from its reservation until the master is known to have seen it, or never to see it. */
export class Launches {
  readonly #needs: Needs;
  readonly #byId = new Map<number, Launch>();
  readonly #byClaim = new Map<Claim, Launch>();
  #count = 0;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  start(placements: Placements): Build[] {
    const { cluster, tasks: table } = this.#needs;
    const builds: Build[] = [];
    const gangs = new Map<Job, NonNullable<Launch['gang']>>();
    let launches: Launch[] = [];
    let taskCount = 0;
    for (const [offers, tasks] of placements) {
      const claim = cluster.pool.claim(offers.agent.info.id, offers.role, offers.except);
      const refuseSeconds = this.#refuseSecondsFor(offers, tasks);
      const id = ++this.#count;
      const { job } = required(tasks[0]?.assignment, "a new task's job");
      const gang = job.policy.gang && (gangs.get(job) ?? { job, launches: [] });
      const launch: Launch = { id, claim, refuseSeconds, tasks, gang, phase: 'building', answeredAtMs: Infinity };
      for (const task of tasks) table.noteLaunch(task, launch.id);
      this.#byId.set(launch.id, launch);
      this.#byClaim.set(claim, launch);
      (gang?.launches ?? launches).push(launch);
      if (gang) gangs.set(job, gang);
      else taskCount += tasks.length;
      if (taskCount < TASKS_PER_BATCH) continue;
      builds.push(this.#buildOf(launches));
      [launches, taskCount] = [[], 0];
    }
    if (launches.length > 0) builds.push(this.#buildOf(launches));
    // A gang has a build to itself, so that one commit stores it.
    for (const gang of gangs.values()) builds.push(withGangVariables(this.#buildOf(gang.launches)));
    return builds;
  }

  /** Without a result, the builder died: the offers and instances are free again, and nobody is charged. */
  finishBuild({ launches }: Build, result: BuiltBatch | undefined): void {
    const { step, runs, nowMs } = this.#needs.context;
    const gang = launches[0]?.gang;
    if (gang && result) this.#beginAttempt(gang, result);
    const stored: Task[] = [];
    const status = launchedStatus(launches[0]?.tasks[0]?.launchedAtMs ?? nowMs);
    launches.forEach((launch, at) => {
      if (launch.phase !== 'building') return;
      const built = this.#isStillWanted(launch) ? result?.launches[at] : undefined;
      if (built) this.#dropFailedTasks(launch, built);
      if (!result || !built || launch.tasks.length === 0) {
        this.#callOff(launch, 'Its task could not be built');
        return;
      }
      launch.phase = 'storing';
      this.#storeTasks(launch, built, stored);
      const last = required(launch.tasks.at(-1), "a launch's task");
      runs.noteLaunched(last.run);
      this.#needs.portRotations.noteBuilt(last.agent, built);
      const offeredAtMs = Math.max(...launch.claim.offers.map((offer) => offer.receivedAtMs));
      step.calls.push({
        message: { type: 'encoded', bytes: result.bytes.subarray(built.start, built.end) },
        launch: { id: launch.id, taskCount: launch.tasks.length, offeredAtMs },
      });
    });
    step.launchedTasks += stored.length;
    if (stored.length > 0) step.writes.push({ type: 'launches', tasks: stored, status });
  }

  /** The ACCEPT is about to leave. If it must not, its launch is called off and this returns false. */
  admit(launchId: number): boolean {
    const launch = this.#byId.get(launchId);
    if (launch?.phase !== 'storing') return false;
    const mayLeave = this.#isStillWanted(launch) && this.#needs.cluster.pool.spend(launch.claim);
    if (mayLeave) launch.phase = 'sent';
    else this.#callOff(launch, 'Its launch was called off');
    return mayLeave;
  }

  endAccept(launchId: number, wasAnswered: boolean): void {
    const launch = this.#byId.get(launchId);
    if (launch?.phase !== 'sent') return;
    if (!wasAnswered) {
      this.#verify(launch);
      return;
    }
    launch.phase = 'answered';
    launch.answeredAtMs = this.#needs.context.nowMs;
    for (const task of launch.tasks) this.#needs.tasks.noteAccepted(task, false);
  }

  /** The ACCEPT has landed, or never will: from here its tasks may be killed and reconciled. */
  settle(launchId: number): void {
    const launch = this.#byId.get(launchId);
    if (launch?.phase !== 'sent' && launch?.phase !== 'answered') return;
    this.#close(launch);
    for (const task of launch.tasks) this.#needs.tasks.noteAccepted(task, true);
  }

  /** Its offers have been declined, so it cannot land any more, and what the master says of its tasks is final. */
  noteDeclined(launchId: number): void {
    const { tasks, context } = this.#needs;
    const unsure = this.#byId.get(launchId)?.tasks ?? [];
    this.settle(launchId);
    for (const task of unsure) if (task.fate !== 'ended') tasks.reconciler.ask(task, context.nowMs);
  }

  /** Whether the master is being asked if it has seen the task's ACCEPT. */
  isInDoubt(task: Task): boolean {
    const { tasks } = this.#needs;
    if (task.launchId !== undefined) return this.#byId.get(task.launchId)?.isBeingVerified === true;
    return tasks.isUnheard(task) || tasks.reconciler.awaits(task.taskId);
  }

  verifySilent(): void {
    const { nowMs } = this.#needs.context;
    for (const launch of this.#byId.values()) if (nowMs >= launch.answeredAtMs + SILENT_LAUNCH_MS) this.#verify(launch);
  }

  rescind(offerId: string): void {
    const { pool } = this.#needs.cluster;
    const heldCount = pool.size;
    const claim = pool.rescind(offerId);
    const launch = claim && this.#byClaim.get(claim);
    if (launch) this.#callOff(launch, 'Its offer was rescinded before the launch');
    if (claim || pool.size < heldCount) return;
    // Mesos rescinds no offer that it has seen accepted. Its room is offered again soon, and other work would take it.
    for (const spent of this.#byId.values())
      if (spent.answeredAtMs < Infinity && spent.claim.offers.some(({ id }) => id === offerId)) this.#verify(spent);
  }

  /** No call leaves until the next subscription, and by then no earlier ACCEPT can land. */
  noteDisconnected(): void {
    for (const launch of this.#byId.values()) {
      if (launch.phase === 'sent' || launch.phase === 'answered') this.settle(launch.id);
      else this.#callOff(launch, 'The connection to Mesos was lost before its launch');
    }
  }

  /**
   * What an ACCEPT leaves comes straight back, unless it is of no use: an offer of it would cost both sides as much as
   * one that launches tasks. Mesos offers it again, despite the filter, as soon as more comes free on its agent.
   */
  #refuseSecondsFor(offers: AgentOffers, tasks: readonly Task[]): number {
    if (this.#needs.placement.earmarks.on(offers.agent).length > 0 || tasks[0]?.hasVolumes) return 0;
    if (hasNoCpus(offers)) return REFUSE_NO_CPUS_SECONDS;
    const { need } = required(tasks.at(-1)?.assignment, "a new task's job").template;
    const isUseless = offers.room.countFits(need) === 0 && this.#needs.placement.isTooSmallForQueue(offers);
    return isUseless ? REFUSE_TOO_SMALL_SECONDS : 0;
  }

  #buildOf(launches: readonly Launch[]): Build {
    const { context, controls, placement, portRotations, secrets } = this.#needs;
    const { naming, reservationLabels } = context.settings;
    const frameworkId = required(controls.record.frameworkId, 'the framework id');
    const { secretsBySpec, ...requests } = requestsFor(launches, (agent) => portRotations.on(agent), secrets);
    const batch = { frameworkId, naming, reservationLabels, namedPorts: placement.namedPorts.ranges, ...requests };
    return { batch, secretsBySpec, taskCount: launches.reduce((sum, { tasks }) => sum + tasks.length, 0), launches };
  }

  /** Afterwards either every launch of the gang can be stored, or all are called off. */
  #beginAttempt({ job, launches }: NonNullable<Launch['gang']>, result: BuiltBatch): void {
    const { context, jobs } = this.#needs;
    const members = launches.flatMap(({ tasks }) => tasks);
    let isWhole = launches.every((launch) => launch.phase === 'building' && this.#isStillWanted(launch));
    if (isWhole) {
      // A member that cannot be built is a failure of this attempt.
      jobs.save(job, { attempt: nextAttemptOf(job, members, context.nowMs) });
      launches.forEach((launch, at) => this.#dropFailedTasks(launch, required(result.launches[at], 'a built launch')));
      isWhole = members.every(({ fate }) => fate !== 'ended');
    }
    if (!isWhole) this.#callOff(required(launches[0], "a gang's launch"), 'Its gang could not be built');
  }

  #isStillWanted({ tasks }: Launch): boolean {
    let admitted: Assignment | undefined;
    for (const { assignment, status, instance, run } of tasks) {
      if (!assignment || status.stop) return false;
      const { job } = assignment;
      // A sweep that will stop the task may not have reached it yet.
      if (job.isSweeping && (!job.wants(instance) || run < job.record.executionFirstRun)) return false;
      if (assignment === admitted) continue;
      if (!this.#needs.controls.mayLaunch(job.record) || isBeyondCaps(assignment, this.#needs)) return false;
      admitted = assignment;
    }
    return true;
  }

  #dropFailedTasks(launch: Launch, { failures }: BuiltLaunch): void {
    const { context, tasks } = this.#needs;
    for (const { task: index, message } of failures) {
      const task = required(launch.tasks[index], 'a task that the builder names');
      tasks.setStatus(task, { ...task.status, state: 'failed', message, ended: true }, 'ended');
      context.step.warn('build-failed', `Task ${task.taskId} could not be built: ${message}`);
      this.#needs.onBuildFailure(task);
      tasks.remove(task);
    }
    if (failures.length > 0) launch.tasks = launch.tasks.filter((task) => task.fate !== 'ended');
  }

  #storeTasks({ tasks }: Launch, { ports }: BuiltLaunch, stored: Task[]): void {
    let at = 0;
    for (const task of tasks) {
      const count = task.assignment?.template.outline.ports?.length ?? 0;
      this.#needs.tasks.noteStored(task, count === 0 ? NO_PORTS : ports.slice(at, (at += count)));
      stored.push(task);
    }
  }

  /** Finds out what became of an ACCEPT, by declining its offers and then asking about its tasks. */
  #verify(launch: Launch): void {
    launch.answeredAtMs = Infinity;
    launch.isBeingVerified = true;
    this.#needs.offers.decline(launch.claim.offers, 0, launch.id);
  }

  /** Ends a launch whose ACCEPT has not left, and the other such launches of its gang. Its instances are pending again, with no retry spent. */
  #callOff(launch: Launch, message: string): void {
    for (const one of launch.gang?.launches ?? [launch])
      if (one.phase === 'building' || one.phase === 'storing') this.#release(one, message);
  }

  #release(launch: Launch, message: string): void {
    const { cluster, tasks, context } = this.#needs;
    this.#close(launch);
    cluster.pool.release(launch.claim);
    for (const task of launch.tasks) {
      if (task.fate === 'ended') continue;
      tasks.setStatus(task, { ...task.status, state: 'lost', message, sinceMs: context.nowMs, ended: true }, 'ended');
      tasks.remove(task);
    }
  }

  #close(launch: Launch): void {
    launch.phase = 'over';
    this.#byId.delete(launch.id);
    this.#byClaim.delete(launch.claim);
  }
}
