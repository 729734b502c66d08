// Health checks and general checks, as Mesos' built-in executors run them.
import { v1 } from '@paceline/mesos/codec';
import type { Cancel, Clock } from '../clock.js';
import { healthCheckTypeOf } from '../validation/parts.js';
import { CheckType, HealthCheckType, sent } from '../wire/messages.js';
import type { Probe, ProbeResult, Process } from './runtime.js';

const MIN_INTERVAL_MS = 10;

export interface Subject {
  readonly clock: Clock;
  readonly process: Process;
  readonly isSimulated: boolean;
}

type Timing = Pick<v1.CheckInfo.$Properties, 'delay_seconds' | 'interval_seconds' | 'timeout_seconds'>;

/** Probes for as long as `onResult` returns true. */
function repeat(
  { clock, process, isSimulated }: Subject,
  timing: Timing,
  target: Omit<Probe, 'timeoutMs'>,
  onResult: (result: ProbeResult) => boolean,
): Cancel {
  const probe = { ...target, timeoutMs: (timing.timeout_seconds ?? 0) * 1000 || Infinity };
  const intervalMs = Math.max(MIN_INTERVAL_MS, (timing.interval_seconds ?? 0) * 1000);
  const run = (): void => {
    cancel = process.probe(probe, (result) => {
      if (onResult(result)) cancel = clock.setTimer(intervalMs, run);
    });
  };
  // Nobody wants to wait out the default 15 s for a task that is only simulated.
  const delaySeconds = (isSimulated ? sent(timing, 'delay_seconds') : timing.delay_seconds) ?? 0;
  let cancel = clock.setTimer(delaySeconds * 1000, run);
  return () => cancel();
}

export class HealthChecker {
  readonly #subject: Subject;
  readonly #check: v1.HealthCheck.$Properties;
  readonly #onHealth: (healthy: boolean, mustKill: boolean) => void;
  #graceEndsMs: number;
  #failures = 0;
  #isHealthy = false;
  #forced: boolean | undefined;
  #cancel: Cancel;

  constructor(
    subject: Subject,
    check: v1.HealthCheck.$Properties,
    onHealth: (healthy: boolean, mustKill: boolean) => void,
  ) {
    this.#subject = subject;
    this.#check = check;
    this.#onHealth = onHealth;
    this.#graceEndsMs = subject.clock.wallMs() + (check.grace_period_seconds ?? 0) * 1000;
    this.#cancel = this.#start(check);
  }

  /** From now on every probe has this result. */
  force(healthy: boolean): void {
    const { interval_seconds, timeout_seconds } = this.#check;
    this.#forced = healthy;
    this.#cancel();
    this.#cancel = this.#start({ delay_seconds: 0, interval_seconds, timeout_seconds });
  }

  stop(): void {
    this.#cancel();
  }

  #start(timing: Timing): Cancel {
    const { command, http, tcp } = this.#check;
    const type = healthCheckTypeOf(this.#check);
    const target = type === HealthCheckType.COMMAND ? { command } : type === HealthCheckType.HTTP ? { http } : { tcp };
    return repeat(this.#subject, timing, target, ({ passed }) =>
      (this.#forced ?? passed) ? this.#pass() : this.#fail(),
    );
  }

  #pass(): boolean {
    this.#graceEndsMs = -Infinity;
    this.#failures = 0;
    if (!this.#isHealthy) this.#onHealth(true, false);
    this.#isHealthy = true;
    return !this.#subject.isSimulated;
  }

  #fail(): boolean {
    if (this.#subject.clock.wallMs() < this.#graceEndsMs) return true;
    const mustKill = ++this.#failures >= (this.#check.consecutive_failures ?? 0);
    this.#isHealthy = false;
    this.#onHealth(false, mustKill);
    return !mustKill;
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

/** A general check only reports its result, whenever that changes. */
export function startCheck(
  subject: Subject,
  check: v1.CheckInfo.$Properties,
  onChange: (status: v1.CheckStatusInfo.$Properties) => void,
): Cancel {
  const { type, command, http, tcp } = check;
  const target =
    type === CheckType.COMMAND ? { command: command?.command } : type === CheckType.HTTP ? { http } : { tcp };
  let last = JSON.stringify(checkStatusOf(check));
  return repeat(subject, check, target, (result) => {
    const status = checkStatusOf(check, result);
    const text = JSON.stringify(status);
    if (text !== last) onChange(status);
    last = text;
    return !subject.isSimulated;
  });
}
