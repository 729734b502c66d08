// Health checks and general checks, as Mesos' built-in executors run them.
import { v1 } from '@paceline/mesos/codec';
import type { Cancel, Timer, Timers } from '../clock.js';
import { healthCheckTypeOf } from '../validation/parts.js';
import { CheckType, HealthCheckType, sent } from '../wire/messages.js';
import type { Probe, ProbeResult } from './runtime.js';

const MIN_INTERVAL_MS = 10;

/** `empty` is what a check reports after a timeout. */
export type CheckOutcome = 'pass' | 'fail' | 'empty';

export const CHECK_RESULTS: Record<CheckOutcome, (isHttp: boolean) => ProbeResult> = {
  pass: (isHttp) => ({ passed: true, code: isHttp ? 200 : 0 }),
  fail: (isHttp) => ({ passed: false, code: isHttp ? 503 : 1 }),
  empty: () => ({ passed: false, isTimedOut: true }),
};

type Target = Pick<Probe, 'command' | 'http' | 'tcp'>;

/** The task that is checked. */
export interface Subject {
  readonly clock: Timers;
  readonly isSimulated: boolean;
  probe(probe: Probe, done: (result: ProbeResult) => void): Cancel;
  noteHealth(healthy: boolean, mustKill: boolean): void;
  noteCheck(status: v1.CheckStatusInfo.$Properties): void;
}

type Timing = Pick<v1.CheckInfo.$Properties, 'delay_seconds' | 'interval_seconds' | 'timeout_seconds'>;

/** Probes for as long as `judge` returns true. */
abstract class Checker<Check extends Timing> {
  static readonly #onDue = (checker: Checker<Timing>): void => checker.#probe();
  protected readonly subject: Subject;
  protected readonly check: Check;
  #timer: Timer | undefined;
  #cancelProbe: Cancel | undefined;

  constructor(subject: Subject, check: Check) {
    this.subject = subject;
    this.check = check;
    // Nobody wants to wait out the default 15 s for a task that is only simulated.
    const delaySeconds = subject.isSimulated
      ? sent<Timing, 'delay_seconds'>(check, 'delay_seconds')
      : check.delay_seconds;
    this.probeAfter((delaySeconds ?? 0) * 1000);
  }

  stop(): void {
    this.subject.clock.stop(this.#timer);
    this.#cancelProbe?.();
  }

  protected abstract target(): Target;
  protected abstract judge(result: ProbeResult): boolean;

  protected probeAfter(delayMs: number): void {
    this.#cancelProbe = undefined;
    this.#timer = this.subject.clock.start(delayMs, Checker.#onDue, this);
  }

  #probe(): void {
    const { timeout_seconds, interval_seconds } = this.check;
    const probe = {
      ...this.target(),
      isHealthCheck: this instanceof HealthChecker,
      timeoutMs: (timeout_seconds ?? 0) * 1000 || Infinity,
    };
    this.#cancelProbe = this.subject.probe(probe, (result) => {
      if (this.judge(result)) this.probeAfter(Math.max(MIN_INTERVAL_MS, (interval_seconds ?? 0) * 1000));
    });
  }
}

export class HealthChecker extends Checker<v1.HealthCheck.$Properties> {
  /** What it last reported. */
  isHealthy: boolean | undefined;
  #graceEndsMs = this.subject.clock.wallMs() + (this.check.grace_period_seconds ?? 0) * 1000;
  #failures = 0;
  #forced: boolean | undefined;

  /** From now on every probe has this result. */
  force(healthy: boolean): void {
    this.#forced = healthy;
    this.stop();
    this.probeAfter(0);
  }

  protected target(): Target {
    const { command, http, tcp } = this.check;
    const type = healthCheckTypeOf(this.check);
    return type === HealthCheckType.COMMAND ? { command } : type === HealthCheckType.HTTP ? { http } : { tcp };
  }

  protected judge({ passed }: ProbeResult): boolean {
    return (this.#forced ?? passed) ? this.#pass() : this.#fail();
  }

  #pass(): boolean {
    this.#graceEndsMs = -Infinity;
    this.#failures = 0;
    if (!this.isHealthy) this.subject.noteHealth(true, false);
    this.isHealthy = true;
    return !this.subject.isSimulated;
  }

  #fail(): boolean {
    if (this.subject.clock.wallMs() < this.#graceEndsMs) return true;
    const mustKill = ++this.#failures >= (this.check.consecutive_failures ?? 0);
    this.isHealthy = false;
    this.subject.noteHealth(false, mustKill);
    return !mustKill;
  }
}

/** A general check only reports its result, whenever that changes. */
export class GeneralChecker extends Checker<v1.CheckInfo.$Properties> {
  #lastStatusText = JSON.stringify(checkStatusOf(this.check));

  /** Reports this result, and probes no more. `code` replaces the usual exit code or HTTP status. */
  force(outcome: CheckOutcome, code?: number): void {
    this.stop();
    const result = CHECK_RESULTS[outcome](this.check.type === CheckType.HTTP);
    this.judge({ ...result, code: code ?? result.code });
  }

  protected target(): Target {
    const { type, command, http, tcp } = this.check;
    return type === CheckType.COMMAND ? { command: command?.command } : type === CheckType.HTTP ? { http } : { tcp };
  }

  protected judge(result: ProbeResult): boolean {
    const status = checkStatusOf(this.check, result.isTimedOut ? undefined : result);
    const text = JSON.stringify(status);
    if (text !== this.#lastStatusText) this.subject.noteCheck(status);
    this.#lastStatusText = text;
    return !this.subject.isSimulated;
  }
}

export function checkStatusOf(
  { type }: v1.CheckInfo.$Properties,
  result?: ProbeResult,
): v1.CheckStatusInfo.$Properties {
  if (type === CheckType.COMMAND) return { type, command: { exit_code: result?.code } };
  if (type === CheckType.HTTP) return { type, http: { status_code: result?.code } };
  return { type, tcp: { succeeded: result?.passed } };
}
