// Mesos' default executor, which runs the members of task groups in containers inside its own.
import type { Cancel } from '../clock.js';
import { State, type TaskInfo } from '../wire/messages.js';
import type { ParentContainer, Program } from './runtime.js';
import {
  DEFAULT_GRACE_MS,
  KILLED_DURING_LAUNCH,
  TaskExecutor,
  type Details,
  type Surroundings,
} from './task-executor.js';

const KILLED_WITH_GROUP: Details = {
  ...KILLED_DURING_LAUNCH,
  message: 'A task within the task group was killed before delivery to the executor',
};

export interface MemberLaunch {
  readonly info: TaskInfo;
  readonly program: Program;
  readonly around: Surroundings;
}

export class DefaultExecutor {
  /** Once a health check has killed one of its tasks, every task that ends is called unhealthy. */
  isUnhealthy = false;
  readonly container: ParentContainer;
  /** It goes by the capabilities that the framework had when the executor started. */
  readonly reportsKilling: boolean;
  /** Crashes it, with the tasks of all its groups. */
  readonly abort: () => void;

  constructor(container: ParentContainer, reportsKilling: boolean, abort: () => void) {
    this.abort = abort;
    this.container = container;
    this.reportsKilling = reportsKilling;
  }
}

/** A group lives and dies together, unless a member simply finishes. */
export class TaskGroup {
  readonly executor: DefaultExecutor;
  readonly members: readonly Member[];
  #isDelivered = false;
  #cancelDelivery: Cancel | undefined;

  constructor(executor: DefaultExecutor, launches: readonly MemberLaunch[]) {
    this.executor = executor;
    this.members = launches.map((launch) => new Member(this, launch));
  }

  get isDelivered(): boolean {
    return this.#isDelivered;
  }

  /** The agent hands over the whole group at once, so all members are staging for as long as the slowest. */
  begin(): void {
    const delayMs = Math.max(...this.members.map(({ launch }) => launch.program.startDelayMs));
    if (delayMs > 0) this.#cancelDelivery = this.members[0]?.clock.setTimer(delayMs, () => this.#deliver());
    else this.#deliver();
  }

  killQueued(): void {
    this.#cancelDelivery?.();
    for (const member of this.members) member.end(State.TASK_KILLED, KILLED_WITH_GROUP);
  }

  /** The executor does not look at the kill policies of the members that it kills by itself. */
  killRest(): void {
    for (const member of this.members) member.kill(DEFAULT_GRACE_MS);
  }

  /** A member that cannot be launched fails only once the others run. */
  #deliver(): void {
    this.#isDelivered = true;
    const errors = this.members.map((member) => member.start());
    for (const [index, message] of errors.entries()) {
      if (message !== undefined) this.members[index]?.end(State.TASK_FAILED, { message });
    }
  }
}

export class Member extends TaskExecutor {
  /** How long each of its updates takes to reach the agent. */
  updateDelayMs: number;
  readonly launch: MemberLaunch;
  readonly #group: TaskGroup;
  readonly #delayed: [State, Details][] = [];

  constructor(group: TaskGroup, launch: MemberLaunch) {
    super(launch.around, launch.info);
    this.#group = group;
    this.launch = launch;
    this.updateDelayMs = launch.program.updateDelayMs ?? 0;
  }

  /** Returns why its container could not be launched. */
  start(): string | undefined {
    if (this.isOver) return undefined;
    const { info, program } = this.launch;
    const error = this.spawn(program);
    this.announce(info);
    if (error === undefined) this.watch(info);
    return error;
  }

  /** Unlike the command executor, it ignores a second kill, even one with a shorter grace period. */
  override kill(graceMs?: number, maxGraceMs?: number): void {
    if (this.isOver || this.isStopping) return;
    if (!this.#group.isDelivered) this.#group.killQueued();
    else if (this.isSpawned) super.kill(graceMs, maxGraceMs);
  }

  override noteHealth(healthy: boolean, mustKill: boolean): void {
    this.#group.executor.isUnhealthy ||= mustKill;
    super.noteHealth(healthy, mustKill);
  }

  override end(state: State, details: Details): void {
    if (this.isOver) return;
    super.end(state, this.#group.executor.isUnhealthy ? { ...details, healthy: false } : details);
    if (state !== State.TASK_FINISHED) this.#group.killRest();
  }

  protected override abort(): void {
    this.#group.executor.abort();
  }

  /** The default executor takes a limit of 0 for none. */
  protected override limitTime(limitMs: number): void {
    if (limitMs > 0) super.limitTime(limitMs);
  }

  /** Each timer sends the oldest update, so a member's own updates keep their order if the delay changes. */
  protected override send(state: State, details: Details): void {
    if (this.updateDelayMs === 0 && this.#delayed.length === 0) {
      super.send(state, details);
      return;
    }
    this.#delayed.push([state, details]);
    this.clock.setTimer(this.updateDelayMs, () => super.send(...(this.#delayed.shift() as [State, Details])));
  }
}
