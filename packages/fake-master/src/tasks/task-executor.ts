// The life of one task under Mesos' command executor. The default executor's members build on it.
import type { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import type { Cancel, Timers } from '../clock.js';
import { durationMs, Reason, Source, State, type TaskInfo } from '../wire/messages.js';
import { checkStatusOf, GeneralChecker, HealthChecker, type CheckOutcome, type Subject } from './checkers.js';
import type { Exit, Probe, ProbeResult, Process, Program } from './runtime.js';

export const DEFAULT_GRACE_MS = 3000;
const NO_DETAILS: Details = {};
const SUCCESS: Details = { message: 'Command exited with status 0' };
const SIGNAL_NAMES: Partial<Record<NodeJS.Signals, string>> = {
  SIGTERM: 'Terminated',
  SIGKILL: 'Killed',
  SIGABRT: 'Aborted',
  SIGSEGV: 'Segmentation fault',
  SIGINT: 'Interrupt',
  SIGHUP: 'Hangup',
};

export interface Details {
  /** The executor, unless it is given. */
  readonly source?: Source | undefined;
  readonly reason?: Reason | undefined;
  readonly message?: string | undefined;
  readonly healthy?: boolean | undefined;
  readonly checkStatus?: v1.CheckStatusInfo.$Properties | undefined;
}

export interface Surroundings {
  readonly clock: Timers;
  readonly isSimulated: boolean;
  readonly runsChecks: boolean;
  readonly reportsKilling: boolean;
  report(state: State, details: Details): void;
}

/** The agent's handle on a task that has not ended. */
export interface Execution {
  kill(graceMs?: number, maxGraceMs?: number): void;
  /** Ends it without a word. */
  destroy(): void;
}

export const KILLED_DURING_LAUNCH: Details = {
  source: Source.SOURCE_AGENT,
  reason: Reason.REASON_TASK_KILLED_DURING_LAUNCH,
  message: 'Killed before delivery to executor',
};

export const EXECUTOR_TERMINATED: Details = {
  source: Source.SOURCE_AGENT,
  reason: Reason.REASON_EXECUTOR_TERMINATED,
  message: 'Executor terminated',
};

export function launchFailure(cause: string): Details {
  const message = `Failed to launch container: ${cause}`;
  return { source: Source.SOURCE_AGENT, reason: Reason.REASON_CONTAINER_LAUNCH_FAILED, message };
}

export function detailsOf(exit: Exit): Details {
  if ('code' in exit) return exit.code === 0 ? SUCCESS : { message: `Command exited with status ${exit.code}` };
  return { message: `Command terminated with signal ${SIGNAL_NAMES[exit.signal] ?? exit.signal}` };
}

export function stateAfter(exit: Exit): State {
  return 'code' in exit && exit.code === 0 ? State.TASK_FINISHED : State.TASK_FAILED;
}

/** There is one for every running task, and the garbage collector copies it twice, so it holds as little as it can. */
export class TaskExecutor implements Execution, Subject {
  readonly #around: Surroundings;
  readonly #ownGraceMs: number;
  #cancels: Cancel[] | undefined;
  #process: Process | undefined;
  #health: HealthChecker | undefined;
  #general: GeneralChecker | undefined;
  #check: v1.CheckInfo.$Properties | undefined;
  #checkStatus: v1.CheckStatusInfo.$Properties | undefined;
  #killedFor: 'request' | 'health' | 'time' | undefined;
  #grace: { readonly fromMs: number; lengthMs: number } | undefined;
  #isOver = false;

  constructor(around: Surroundings, info: TaskInfo) {
    this.#around = around;
    this.#ownGraceMs = durationMs(info.kill_policy?.grace_period) ?? DEFAULT_GRACE_MS;
  }

  get clock(): Timers {
    return this.#around.clock;
  }

  get isSimulated(): boolean {
    return this.#around.isSimulated;
  }

  protected get isOver(): boolean {
    return this.#isOver;
  }

  protected get isSpawned(): boolean {
    return this.#process !== undefined;
  }

  protected get isStopping(): boolean {
    return this.#killedFor !== undefined;
  }

  begin(info: TaskInfo, program: Program): void {
    if (program.startDelayMs > 0) this.#after(program.startDelayMs, () => this.#start(info, program));
    else this.#start(info, program);
  }

  kill(graceMs = this.#ownGraceMs, maxGraceMs = Infinity): void {
    if (this.#process) this.#stop('request', Math.min(graceMs, maxGraceMs));
    else this.end(State.TASK_KILLED, KILLED_DURING_LAUNCH);
  }

  destroy(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#stopWatching();
    this.#process?.signal('SIGKILL');
  }

  /** False if it has no health check, or does not run yet. */
  forceHealth(healthy: boolean): boolean {
    if (!this.#killedFor && !this.#isOver) this.#health?.force(healthy);
    return this.#health !== undefined;
  }

  /** False if it has no check, or does not run yet. */
  forceCheck(outcome: CheckOutcome, code?: number): boolean {
    if (!this.#killedFor && !this.#isOver) this.#general?.force(outcome, code);
    return this.#general !== undefined;
  }

  /** Kills its process, and reports this end in place of the real one. */
  forceEnd(state: State, details: Details): void {
    this.end(state, details);
    this.#process?.signal('SIGKILL');
  }

  probe(probe: Probe, done: (result: ProbeResult) => void): Cancel {
    return (this.#process as Process).probe(probe, (result) => (result.isSignalled ? this.abort() : done(result)));
  }

  noteHealth(healthy: boolean, mustKill: boolean): void {
    const reason = Reason.REASON_TASK_HEALTH_CHECK_STATUS_UPDATED;
    this.send(State.TASK_RUNNING, { reason, healthy, checkStatus: this.#checkStatus });
    if (mustKill) this.#stop('health', this.#ownGraceMs);
  }

  noteCheck(status: v1.CheckStatusInfo.$Properties): void {
    this.#checkStatus = status;
    const healthy = this.#health?.isHealthy;
    this.send(State.TASK_RUNNING, { reason: Reason.REASON_TASK_CHECK_STATUS_UPDATED, healthy, checkStatus: status });
  }

  end(state: State, details: Details): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#stopWatching();
    this.#report(state, details);
  }

  /** Returns why the process could not be started. */
  protected spawn(program: Program): string | undefined {
    if (program.launchError !== undefined) return program.launchError;
    try {
      this.#process = program.start(this.#onExit.bind(this));
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  protected announce({ check }: TaskInfo): void {
    if (check && this.#around.runsChecks) {
      this.#check = check;
      this.#checkStatus = checkStatusOf(check);
    }
    this.#report(State.TASK_STARTING, NO_DETAILS);
  }

  protected watch({ health_check, max_completion_time }: TaskInfo): void {
    this.#report(State.TASK_RUNNING, NO_DETAILS);
    const limitMs = durationMs(max_completion_time);
    if (limitMs !== undefined) this.limitTime(limitMs);
    if (health_check && this.#around.runsChecks) this.#health = new HealthChecker(this, health_check);
    if (this.#check) this.#general = new GeneralChecker(this, this.#check);
  }

  /** The executor crashes, and its agent reports the task. */
  protected abort(details = EXECUTOR_TERMINATED): void {
    this.destroy();
    this.send(State.TASK_FAILED, details);
  }

  protected limitTime(limitMs: number): void {
    this.#after(limitMs, () => this.#stop('time', 0));
  }

  protected send(state: State, details: Details): void {
    this.#around.report(state, details);
  }

  #start(info: TaskInfo, program: Program): void {
    const error = this.spawn(program);
    if (error === undefined) {
      this.announce(info);
      this.watch(info);
    } else {
      this.end(State.TASK_FAILED, launchFailure(error));
    }
  }

  #stop(cause: 'request' | 'health' | 'time', graceMs: number): void {
    const nowMs = this.clock.wallMs();
    if (!this.#killedFor) {
      this.#killedFor = cause;
      this.#stopWatching();
      if (this.#around.reportsKilling && cause !== 'time') this.#report(State.TASK_KILLING, NO_DETAILS);
      this.#process?.signal('SIGTERM');
    }
    // A repeated kill can shorten the grace period, but never extend it.
    const grace = (this.#grace ??= { fromMs: nowMs, lengthMs: Infinity });
    if (graceMs >= grace.lengthMs) return;
    grace.lengthMs = graceMs;
    this.#after(grace.fromMs + graceMs - nowMs, () => this.#process?.signal('SIGKILL'));
  }

  #onExit(exit: Exit): void {
    const details = detailsOf(exit);
    if (this.#killedFor === 'time') {
      this.end(State.TASK_FAILED, { ...details, reason: Reason.REASON_MAX_COMPLETION_TIME_REACHED });
    } else if (this.#killedFor) {
      this.end(State.TASK_KILLED, { ...details, healthy: this.#killedFor === 'health' ? false : undefined });
    } else {
      this.end(stateAfter(exit), details);
    }
  }

  /** A change of state has an empty check status, whatever the check last found. */
  #report(state: State, details: Details): void {
    this.send(state, this.#check ? { ...details, checkStatus: checkStatusOf(this.#check) } : details);
  }

  #after(delayMs: number, run: () => void): void {
    (this.#cancels ??= []).push(this.clock.setTimer(delayMs, run));
  }

  #stopWatching(): void {
    this.#health?.stop();
    this.#general?.stop();
    if (this.#cancels) for (const cancel of this.#cancels.splice(0)) cancel();
  }
}

/** Mesos' Docker executor aborts as soon as it runs a task that has a `check`. */
export class AbortingExecutor extends TaskExecutor {
  protected override announce(): void {
    this.send(State.TASK_STARTING, NO_DETAILS);
  }

  protected override watch(): void {
    this.send(State.TASK_RUNNING, NO_DETAILS);
    this.abort({ ...EXECUTOR_TERMINATED, message: 'Container terminated' });
  }
}
