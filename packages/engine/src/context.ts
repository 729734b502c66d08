import { messageOf } from '@paceline/mesos/errors';
import type { Planner } from '@paceline/planner';
import type { Timers } from './clock.js';
import type { Counters } from './metrics.js';
import type { Builder, Clock, Master, Operator, Store } from './ports.js';
import type { Prober } from './probing.js';
import type { Lifecycle, Observer } from './reports.js';
import type { EngineSettings } from './settings.js';

export interface EngineOptions {
  readonly clock: Clock;
  readonly store: Store;
  readonly master: Master;
  readonly operator: Operator;
  readonly builder: Builder;
  /** Without one, no task of the Docker executor or a custom one passes a readiness check. */
  readonly prober?: Prober | undefined;
  /** Where standbys send clients while this scheduler leads. */
  readonly ownUrl: string;
  readonly settings: EngineSettings;
  readonly observer?: Observer | undefined;
}

/** What outlives a term of leadership. */
export interface Context extends EngineOptions {
  settings: EngineSettings;
  readonly observer: Observer;
  readonly counters: Counters;
}

/** What the parts of one term share. */
export interface TermContext {
  readonly planner: Planner;
  readonly timers: Timers;
  readonly lease: { readonly remainingMs: number };
  /** Call before telling the planner anything. It has a turn run soon, and returns the planner's time. */
  readonly wake: () => number;
  /** Wakes, and makes a change that no caller waits for. If the change throws, the term ends and there is no result. */
  readonly guard: <Result>(change: () => Result) => Result | undefined;
  /** False while there is no stream, or the lease may have lapsed. */
  readonly mayCall: () => boolean;
  readonly end: (cause: Error) => void;
}

export function reportTrouble(
  { observer }: Context,
  part: (Lifecycle & { type: 'trouble' })['with'],
  error: unknown,
): void {
  observer.onLifecycle?.({ type: 'trouble', with: part, cause: messageOf(error) });
}
