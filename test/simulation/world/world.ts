import type { EngineOptions, EngineSettings } from '@paceline/engine';
import { Random, type ClusterOptions } from '@paceline/fake-master';
import { asFile, validateJob } from '@paceline/jobspec';
import { runSlices, type Commands, type Notice, type SubmitRequest, type Views } from '@paceline/planner';
import type { Network, SentCall } from './link.js';
import { Mesos, type AgentPlan } from './mesos.js';
import { Readiness } from './readiness.js';
import { Referee } from './referee.js';
import { Scheduler } from './scheduler.js';
import { StoreServer } from './store.js';
import { Time } from './time.js';

export const OPERATOR = { actor: 'operator' };

export interface WorldOptions {
  seed?: number;
  agents?: number | AgentPlan[];
  master?: ClusterOptions;
  settings?: Partial<EngineSettings>;
  /** Infinity is a store that only one process can open. */
  leaseMs?: number;
  /** Puts a fault between the engine and its ports, to show that the referee sees it. */
  sabotage?: (options: EngineOptions) => EngineOptions;
}

/** Schedulers, a store and a Mesos cluster in virtual time, with a referee watching. */
export class World {
  readonly time = new Time();
  readonly referee: Referee = new Referee(this);
  readonly readiness: Readiness = new Readiness(this);
  readonly chance: Random;
  readonly mesos: Mesos;
  readonly store: StoreServer;
  readonly settings: Partial<EngineSettings>;
  readonly sabotage: NonNullable<WorldOptions['sabotage']>;
  readonly network: Network = { isDown: false, latencyMs: [1, 3], duplicateRate: 0, fateOf: () => 'delivered' };
  readonly workers = { buildMs: [0, 2] as [number, number], deathRate: 0 };
  isOperatorApiRefused = false;
  readonly schedulers: Scheduler[] = [];
  readonly calls: SentCall[] = [];
  readonly notices: (Notice & { atMs: number })[] = [];
  /** Runs after every callback of virtual time. */
  watch = () => {};

  constructor({
    seed = 1,
    agents = 3,
    master = {},
    settings = {},
    leaseMs = Infinity,
    sabotage = (options) => options,
  }: WorldOptions) {
    this.chance = new Random(seed);
    this.mesos = new Mesos(
      this.time,
      seed,
      typeof agents === 'number' ? Array.from({ length: agents }, () => ({})) : agents,
      master,
    );
    this.store = new StoreServer(leaseMs);
    this.settings = settings;
    this.sabotage = sabotage;
  }

  static async start(options: WorldOptions = {}) {
    const world = new World(options);
    world.startScheduler();
    await world.untilSubscribed();
    return world;
  }

  get roles() {
    return this.settings.roles ?? ['*'];
  }

  /** Of two that believe that they lead, the one that does. */
  get leader() {
    const leading = this.schedulers.filter((scheduler) => scheduler.isLeading);
    return leading.find(({ store }) => store.isHolder) ?? leading.at(-1);
  }

  get views() {
    return this.leader!.engine.views!;
  }

  plan(...request: Parameters<Views['plan']>) {
    return runSlices(this.views.plan(...request), Infinity).value!;
  }

  noteNotice(notice: Notice) {
    this.notices.push({ ...notice, atMs: this.time.nowMs });
  }

  startScheduler() {
    const scheduler = new Scheduler(this, `http://scheduler-${this.schedulers.length}`);
    this.schedulers.push(scheduler);
    return scheduler;
  }

  /** Kills the leader, and starts another process in its place. */
  async crashAndRestart() {
    this.leader!.clock.die();
    this.startScheduler();
    await this.untilSubscribed();
  }

  async run(forMs: number, isDone = () => false) {
    const { breaches } = this.referee;
    const wasDone = await this.time.advance(forMs, () => {
      this.watch();
      if (this.settings.preemption) this.referee.noteSeals(this.leader?.engine.views);
      return breaches.length > 0 || isDone();
    });
    if (breaches.length > 0) throw new Error(breaches[0]);
    return wasDone;
  }

  async until(isDone: () => boolean, withinMs = 120_000) {
    if (!(await this.run(withinMs, isDone))) throw new Error(`Still not so after ${withinMs} ms: ${isDone}`);
  }

  untilSubscribed() {
    return this.until(() => this.leader?.engine.status.subscribed === true);
  }

  /** Lets time pass until the promise settles. */
  async await<Answer>(promise: Promise<Answer>) {
    let isSettled = false;
    const noteSettled = () => (isSettled = true);
    promise.then(noteSettled, noteSettled);
    await this.until(() => isSettled);
    return promise;
  }

  change<Answer>(ask: (commands: Commands) => Answer) {
    return this.await(this.leader!.engine.change(ask));
  }

  /** A service of one small task that runs for good, but for the given fields. */
  submit(fields: object, request: Partial<SubmitRequest> = {}) {
    return this.change((commands) => commands.submit(jobWith(fields), { ...OPERATOR, ...request }));
  }

  /** Submits a service, and waits until it has settled. */
  async deploy(fields: object) {
    const { name, instances } = (await this.submit(fields)).job;
    await this.until(() => {
      const { status, counts } = this.views.job(name);
      return status === 'running' && counts.ready === instances;
    });
    await this.run(2000);
  }

  sent(type: SentCall['type']) {
    return this.calls.filter((call) => call.type === type);
  }

  get launched() {
    return this.sent('ACCEPT').flatMap(({ launched }) => launched);
  }

  /** The hosts that the job's tasks were sent to, in order. */
  hostsOf(job: string) {
    const tasks = [...this.store.database.tasks.values()];
    return tasks.filter((task) => task.job === job).map(({ hostname }) => hostname);
  }

  agentOn(hostname: string) {
    return this.views.agents({ limit: 1000 }).items.find((agent) => agent.hostname === hostname)!;
  }

  /** Makes a task of the job fail, and returns it. */
  crashTaskOf(job: string) {
    const task = this.mesos.runningTasks().findLast((one) => one.job === job)!;
    this.mesos.faults.endTask({ taskId: task.taskId });
    return task;
  }

  whyText(job: string) {
    return this.views.why(job).reasons.join(' ');
  }

  get warnings() {
    return this.notices.flatMap((notice) => (notice.type === 'warning' ? [notice.code] : []));
  }
}

export function jobWith(fields: object) {
  return validateJob(
    asFile({
      name: 'web',
      kind: 'service',
      instances: 1,
      resources: { cpus: 1, mem: 64 },
      command: 'sleep 1000000',
      ...fields,
    }),
  );
}
