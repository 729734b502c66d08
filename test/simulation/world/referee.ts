import { policyOf, type JobSpec } from '@paceline/jobspec';
import { fateOf } from '@paceline/core';
import { v1, type SchedulerEvent, type StatusUpdate } from '@paceline/mesos/codec';
import type { Refusal, TaskRecord, Views, Write } from '@paceline/planner';
import { parseTaskId, type BuildBatch } from '@paceline/taskbuilder';
import { watchCanaries } from './canary-rules.js';
import { watchReleases } from './dependency-rules.js';
import { findPassedLimit, isJudgedByLimits } from './limits.js';
import type { SentCall } from './link.js';
import { watchVictims } from './preemption-rules.js';
import { findForbiddenResource } from './reservations.js';
import { isKilledBeforeItsMainTask, isStoredInPod } from './pod-rules.js';
import { VolumeRules } from './volume-rules.js';

interface Launched {
  readonly taskId: string;
  /** The job's id, its execution and the instance. */
  readonly instanceKey: string;
  readonly isService: boolean;
  hasLanded: boolean;
  wasOvertaken: boolean;
  /** Mesos has called it ended, or in doubt. */
  isExcused: boolean;
  readonly jobId: number;
  readonly instance: number;
  /** Mesos has called it ended, or lost for a reason other than being out of reach. */
  isOver: boolean;
  /** Its job has allowed that at some time, or an operator has asked for it. */
  mayBeGivenUp: boolean;
}

const instanceKeyOf = ({ jobId, execution, instance }: TaskRecord) => `${jobId}/${execution}/${instance}`;

const isOutOfReach = (state: string | undefined) => state === 'TASK_UNREACHABLE' || state === 'TASK_UNKNOWN';

const mayRun = (task: Launched) => task.hasLanded && !task.isOver && !(task.isExcused && task.mayBeGivenUp);

const allowsGivingUp = ({ kind, retries, persistentVolumes, replaceUnreachableAfter: after }: JobSpec) =>
  after === undefined ? (kind === 'service' && !persistentVolumes) || !!retries : after !== 'never';

/** The tasks that may be on their way to the master at first. It grows by one for so many updates. */
const FIRST_WINDOW = 512;
const UPDATES_PER_GROWTH = 12;
/** The scheduler's own, and then those of each job, and of each task. */
const MOST_TIMERS = { own: 6, job: 3, task: 3 };

/** Watches what passes between scheduler, store and master, and notes each broken invariant. */
export class Referee {
  readonly breaches: string[] = [];
  readonly volumes: VolumeRules;
  readonly #world;
  readonly #launched = new Map<string, Launched>();
  readonly #byJob = new Map<number, Launched[]>();
  readonly #byInstance = new Map<string, Launched[]>();
  readonly #succeededInstances = new Set<string>();
  readonly #unusableOffers = new Set<string>();
  readonly #updatesByUuid = new Map<string, StatusUpdate>();
  /** As they were before the turn under way, which ends those that it serves. */
  readonly #seals = new WeakMap<Views, ReturnType<Views['diagnostics']>['seals']>();
  #updateCount = 0;

  constructor(world) {
    this.#world = world;
    this.volumes = new VolumeRules(world);
  }

  require(holds: unknown, breach: string) {
    if (!holds) this.breaches.push(breach);
  }

  checkWrite(write: Write) {
    const { tasks } = this.#world.store.database;
    if (write.type === 'remove-job') this.#checkNothingRuns(write.jobId, 'deleted');
    if (write.type === 'version' && allowsGivingUp(write.record.spec)) {
      for (const task of this.#byJob.get(write.record.jobId) ?? []) task.mayBeGivenUp = true;
    }
    for (const run of write.type === 'statuses' ? write.runs : []) {
      const before = tasks.get(run)?.status;
      const after = (write as Write & { type: 'statuses' }).status;
      this.require(
        !before?.ended || (after.ended && before.state === after.state),
        `A stored end was overwritten: ${run}`,
      );
    }
    for (const { run, job, instance, launchedAtMs } of write.type === 'launches' ? write.tasks : []) {
      const before = tasks.get(run);
      const isRetry = before?.job === job && before.instance === instance && before.launchedAtMs === launchedAtMs;
      this.require(!before || isRetry, `A task id was used twice: ${job}-${instance}-${run}`);
    }
  }

  /** Call before a commit is applied, and what it returns after. */
  watchLimits(writes: readonly Write[]) {
    const { database } = this.#world.store;
    // A commit that is repeated has been judged.
    const isNew = writes.some((write) => write.type === 'launches' && !database.tasks.has(write.tasks[0].run));
    const isJudged = isNew && isJudgedByLimits(writes, database);
    const findBrokenRule = watchVictims(writes, database, this.#world.settings.preemptionsPerMinute ?? 600);
    const findEarlyStart = watchReleases(writes, database);
    const findCanaryBreach = watchCanaries(writes, this.#world);
    return () => {
      const broken = findBrokenRule() || findEarlyStart() || findCanaryBreach();
      if (broken) this.breaches.push(broken);
      const passed = isJudged && findPassedLimit(writes, database);
      this.require(!passed, `A launch passed ${passed}`);
    };
  }

  /** An operator asks to give up those of these tasks that are out of reach. */
  noteForce(isMeant: (task: TaskRecord) => boolean) {
    for (const task of this.#launched.values()) {
      const stored = task.isExcused && this.#storedTask(task.taskId);
      if (stored && isMeant(stored)) task.mayBeGivenUp = true;
    }
  }

  /** What is on the host ends with its agent, whether or not Mesos says so. */
  noteAgentGone(hostname: string) {
    for (const task of this.#launched.values())
      if (this.#storedTask(task.taskId)?.hostname === hostname) task.isOver = true;
  }

  /** Call as a request is made. A refusal must be true of the store at some time before it is given. */
  watchRefusal() {
    const { store } = this.#world;
    const writesBefore = store.writes.length;
    return ({ message }: Refusal) => {
      const { missing, existing } =
        /^No job is named "(?<missing>.+)"|^Job (?<existing>.+) already exists/.exec(message)?.groups ?? {};
      const isStored = [...store.database.jobs.values()].some(({ name }) => name === (missing ?? existing));
      const isTrue = missing ? !isStored : !existing || isStored;
      this.require(isTrue || store.writes.length > writesBefore, `A refusal told of what was not stored: ${message}`);
    };
  }

  /** No command makes work that goes on waiting lose the time that it has waited. */
  watchWaits<Answer>(command: () => Answer) {
    const before = this.#world.views.diagnostics().waitingSinceMs;
    const answer = command();
    for (const [group, sinceMs] of Object.entries(this.#world.views.diagnostics().waitingSinceMs))
      this.require(sinceMs === (before[group] ?? sinceMs), `A command reset the wait of ${group}`);
    return answer;
  }

  /** Call once everything has settled. */
  checkTimers(views: Views) {
    const { jobs } = views.overview();
    const tasks = [...this.#world.store.database.tasks.values()].filter(({ status }) => !status.ended).length;
    const { timers } = views.diagnostics();
    const most = MOST_TIMERS.own + MOST_TIMERS.job * jobs + MOST_TIMERS.task * tasks;
    this.require(timers <= most, `${timers} timers are set for ${jobs} jobs and ${tasks} tasks`);
  }

  /** Takes what the scheduler says now, and returns the check to make once that is durable. */
  watchClaims(views: Views) {
    // A deposed leader may see anything, as long as it does not answer.
    const known = this.breaches.length;
    const check = this.#checkClaims(views);
    const breaches = this.breaches.splice(known);
    return () => {
      this.breaches.push(...breaches);
      check();
    };
  }

  #checkClaims(views: Views) {
    const jobs = views.jobs({ limit: 100 }).items;
    for (const { name, status } of jobs) if (status === 'stopped') this.#checkNothingRuns(views.jobId(name), 'stopped');
    for (const { hostname } of views.agents({ limit: 100 }).items) {
      const { serviceTasks, batchTasks } = views.host(hostname);
      if (serviceTasks + batchTasks > 0) continue;
      const left = [...this.#launched.values()].find(
        (task) => mayRun(task) && this.#storedTask(task.taskId)?.hostname === hostname,
      );
      this.require(!left, `${hostname} counts as drained while ${left?.taskId} may run`);
    }
    if (views.overview().frameworkId === undefined) return () => {};
    this.#world.readiness.checkEndpoints(views);
    const atMs = this.#world.time.nowMs;
    const blind = views.endpoints().flatMap(({ job, ports, endpoints }) => {
      for (const { taskId, ports: own } of endpoints) {
        const isReached = ports.some(({ name, servicePort }) => servicePort && own[name]);
        this.require(
          isReached || !views.job(job).spec.ports?.[0]?.servicePort,
          `${taskId} serves behind no service port`,
        );
      }
      const { status, counts } = views.job(job);
      const isWanted = !['stopping', 'stopped', 'deleting'].includes(status);
      return isWanted && counts.ready === 0 ? [{ jobId: views.jobId(job), endpoints }] : [];
    });
    return () => blind.forEach(({ jobId, endpoints }) => this.#checkAddressesKept(jobId, endpoints, atMs));
  }

  #checkAddressesKept(jobId: number, endpoints: readonly { taskId: string }[], atMs: number) {
    for (const { taskId } of this.#byJob.get(jobId) ?? []) {
      const stored = this.#storedTask(taskId);
      if (!stored || stored.status.ended) continue;
      const { mesosState, reached, health, readiness, stop, sinceMs } = stored.status;
      const isChecked = this.#world.store.database.versions.get(`${jobId}/${stored.version}`)?.spec.healthCheck;
      const wasReady = reached === 'running' && !stop && (health === 'healthy' || !isChecked);
      if (readiness && readiness.state !== 'passing') continue;
      if (!wasReady || !isOutOfReach(mesosState) || sinceMs >= atMs) continue;
      this.require(
        endpoints.some((endpoint) => endpoint.taskId === taskId),
        `${taskId} lost its address, with no task ready`,
      );
    }
  }

  #checkNothingRuns(jobId: number, claim: string) {
    const left = this.#byJob.get(jobId)?.find(mayRun);
    this.require(!left, `A job counts as ${claim} while ${left?.taskId} may run`);
  }

  /** As the master sends it. */
  noteEvent(event: SchedulerEvent) {
    if (event.type !== 'update' || !event.update.state) return;
    const { taskId, state, uuid, message } = event.update;
    this.#updateCount++;
    this.#world.readiness.noteUpdate(event.update);
    this.require(state !== 'TASK_ERROR', `The master refused ${taskId}: ${message}`);
    if (uuid) this.#updatesByUuid.set(uuid, event.update);
    const task = this.#launched.get(taskId);
    if (!task) return;
    this.require(!uuid || !task.wasOvertaken, `A KILL or RECONCILE overtook the ACCEPT of ${taskId}`);
    if (fateOf(state) !== 'live') task.isExcused = true;
    if (fateOf(state) !== 'live' && !isOutOfReach(state)) task.isOver = true;
  }

  /** As the scheduler hears it. */
  noteRescind(offerId: string) {
    this.#unusableOffers.add(offerId);
  }

  checkSent(call: SentCall, mayLead: boolean) {
    this.require(mayLead, `A scheduler that does not lead sent ${call.type}`);
    // A scenario may inject an update that the master never sent.
    const acknowledged = call.type === 'ACKNOWLEDGE' && this.#updatesByUuid.get(call.uuid!);
    if (acknowledged) this.#checkAck(acknowledged);
    if (acknowledged) this.#world.readiness.checkAck(acknowledged);
    const isEarly =
      call.type === 'KILL' && isKilledBeforeItsMainTask(call.taskIds[0], this.#world.store.database.tasks);
    this.require(!isEarly, `The sidecar ${call.taskIds[0]} was killed before its main task`);
    if (call.type !== 'ACCEPT') return;
    this.volumes.checkSent(call);
    for (const offerId of call.offerIds) {
      this.require(!this.#unusableOffers.has(offerId), `Offer ${offerId} was used when spent or rescinded`);
      this.#unusableOffers.add(offerId);
    }
    // The network may deliver an update twice.
    const window = FIRST_WINDOW + (2 * this.#updateCount) / UPDATES_PER_GROWTH;
    this.require(call.launched.length <= window, `An ACCEPT of ${call.launched.length} tasks passed the window`);
    for (const task of call.launched) this.#checkLaunch(task);
  }

  noteLanded({ type, taskIds }: SentCall) {
    for (const task of taskIds.flatMap((taskId) => this.#launched.get(taskId) ?? [])) {
      if (type === 'KILL' || type === 'RECONCILE') task.wasOvertaken ||= !task.hasLanded;
      else if (type === 'ACCEPT') task.hasLanded = true;
    }
  }

  #storedTask(taskId: string) {
    return this.#world.store.database.tasks.get(parseTaskId(taskId)?.run ?? -1);
  }

  #checkLaunch({ taskId, agentId, ports, info }: SentCall['launched'][number]) {
    const stored = this.#storedTask(taskId);
    this.require(!this.#launched.has(taskId), `A task id was used twice: ${taskId}`);
    const isDurable = stored?.agentId === agentId && String(stored.ports) === String(ports);
    this.require(isDurable, `The ACCEPT of ${taskId} left before its launch was stored`);
    if (!stored) return;
    const forbidden = findForbiddenResource(info, stored, this.#world.store.database);
    this.require(!forbidden, `${taskId} took ${forbidden} against its reservations key`);
    const instanceKey = instanceKeyOf(stored);
    const { jobId, instance } = stored;
    const { jobs, versions } = this.#world.store.database;
    const specs = [stored.version, jobs.get(jobId)?.version].map(
      (version) => versions.get(`${jobId}/${version}`)?.spec,
    );
    const isService = specs[0]?.kind === 'service';
    const ofJob = this.#byJob.get(jobId) ?? [];
    const twin = isService ? undefined : ofJob.find((other) => other.instance === instance && mayRun(other));
    this.require(!twin, `${taskId} was launched while ${twin?.taskId} may still run`);
    if (specs[0]) this.#checkDynamicPorts(stored, specs[0]);
    const earlier = this.#byInstance.get(instanceKey) ?? [];
    if (isService) this.#checkBackoff(stored, earlier.at(-1), specs[0]!);
    const rivals = earlier.filter((other) => other.hasLanded && !other.isExcused).map((other) => other.taskId);
    this.require(rivals.length <= Number(isService), `${taskId} was launched beside ${rivals.join(', ')}`);
    // A member's success is provisional.
    this.require(
      specs[0]?.gang || !this.#succeededInstances.has(instanceKey),
      `${taskId} was launched after its instance had succeeded`,
    );
    const task = {
      taskId,
      instanceKey,
      isService,
      hasLanded: false,
      wasOvertaken: false,
      isExcused: false,
      jobId,
      instance,
      isOver: false,
      mayBeGivenUp: specs.some((spec) => spec && allowsGivingUp(spec)),
    };
    ofJob.push(task);
    this.#byJob.set(jobId, ofJob);
    this.#launched.set(taskId, task);
    this.#byInstance.set(instanceKey, [...earlier, task]);
  }

  /** Goes by what each job named before the task was placed. */
  #checkDynamicPorts({ run, ports, launchedAtMs }: TaskRecord, spec: JobSpec) {
    if (ports.length === 0 || spec.overrides) return;
    const { jobs, versions } = this.#world.store.database;
    const dynamic = ports.filter((_, at) => !spec.ports?.[at]?.port);
    for (const { id, name, version } of jobs.values()) {
      const record = versions.get(`${id}/${version}`);
      const named = record?.createdAtMs < launchedAtMs ? (record.spec.ports ?? []) : [];
      const taken = dynamic.find((one) => named.some(({ port, servicePort }) => one === port || one === servicePort));
      this.require(!taken, `Run ${run} got the port ${taken}, which ${name} names`);
    }
  }

  /** Call between turns. */
  noteSeals(views: Views | undefined) {
    if (views) this.#seals.set(views, views.preemptionCounts().underWay > 0 ? views.diagnostics().seals : []);
  }

  /** Call as the tasks go to a builder, which is in the turn that placed them. */
  checkPlaced({ launches, specs }: BuildBatch, views: Views) {
    const { earmarks, restingAgents } = views.overview();
    if (earmarks + restingAgents === 0) return;
    const { preemptions } = views.diagnostics();
    const priorityOf = (job: string) => views.job(job).spec.priority ?? 0;
    for (const { offers, groups } of launches) {
      const decoded = offers.map((bytes) => v1.Offer.decode(bytes));
      const { hostname, mode, earmarks } = views.agent(decoded[0].agent_id.value)!;
      const jobs = groups.map(({ spec }) => specs[spec].job);
      this.require(mode !== 'resting', `A task of ${jobs[0]} was placed on ${hostname} while it rests`);
      const here = preemptions.filter(({ agentId }) => agentId === decoded[0].agent_id.value);
      // A gang that preempts has room sealed for each member, also where it has no victim. It may take only that.
      const seals = (this.#seals.get(views) ?? []).filter(({ agentId }) => agentId === decoded[0].agent_id.value);
      const taskCount = groups.reduce((sum, { instances }) => sum + instances.length, 0);
      const hasRoomHere = (job: string) =>
        views.job(job).spec.gang
          ? taskCount <= seals.filter((seal) => seal.job === job).length
          : here.some((preemption) => preemption.job === job);
      const preemptors = here.length + seals.length > 0 ? jobs.filter(hasRoomHere) : [];
      for (const { job, offerIds } of here) {
        const taker = jobs.find((other) => other !== job && !preemptors.includes(other));
        const isEntered = taker && decoded.some(({ id }) => offerIds.includes(id.value));
        this.require(!isEntered, `A task of ${taker} entered the room that ${job} has preempted on ${hostname}`);
      }
      for (const { job, offerIds, backingOff } of earmarks) {
        // A task with volumes uses what is reserved for it alone.
        if (backingOff || groups[0].own || !decoded.some(({ id }) => offerIds.includes(id.value))) continue;
        const rivals = jobs.filter((other) => views.job(other).pool === views.job(job).pool);
        const intruder = rivals.find((other) => priorityOf(other) < priorityOf(job) && !preemptors.includes(other));
        this.require(!intruder, `A task of ${intruder} entered the room that ${hostname} keeps for ${job}`);
      }
    }
  }

  /** An instance waits after a failure, unless its job has been changed since. */
  #checkBackoff({ run, jobId, version, launchedAtMs }: TaskRecord, last: Launched | undefined, spec: JobSpec) {
    const before = last && this.#storedTask(last.taskId);
    const job = this.#world.store.database.jobs.get(jobId);
    if (before?.status.state !== 'failed' || before.version !== version || job?.version !== version) return;
    const { stop, givenUp, sinceMs } = before.status;
    if (stop || givenUp || job.updatedAtMs >= sinceMs || launchedAtMs <= sinceMs) return;
    // A wait of a second is not stored, since a restart takes longer.
    const initialMs = policyOf(spec).backoff.initialMs;
    this.require(initialMs <= 1000 || launchedAtMs >= sinceMs + initialMs, `Run ${run} was launched in its back-off`);
  }

  #checkAck(update: StatusUpdate) {
    const { taskId, state } = update;
    const task = this.#launched.get(taskId);
    const status = this.#storedTask(taskId)?.status;
    const isSuperseded = status?.stop?.cause === 'replaced';
    if (task && !task.isService && state === 'TASK_FINISHED' && !isSuperseded)
      this.#succeededInstances.add(task.instanceKey);
    const isInPod = isStoredInPod(update, this.#world.store.database.tasks);
    this.require(isInPod !== false, `${state} of the member ${taskId} was acknowledged before it was stored`);
    if (!status || status.ended || isInPod) return;
    const isDurable = fateOf(state!) !== 'ended' && (status.reached !== 'master' || fateOf(state!) === 'in-doubt');
    this.require(isDurable, `${state} of ${taskId} was acknowledged before it was stored`);
  }
}
