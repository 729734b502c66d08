import { messageOf } from '@paceline/mesos/errors';
import type { Builder, Clock, Master, Operator, Store } from './ports.js';
import type { Counters, Lifecycle, Observer } from './reports.js';
import type { EngineSettings } from './settings.js';

export interface EngineOptions {
  readonly clock: Clock;
  readonly store: Store;
  readonly master: Master;
  readonly operator: Operator;
  readonly builder: Builder;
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

export function reportTrouble(
  { observer }: Context,
  part: (Lifecycle & { type: 'trouble' })['with'],
  error: unknown,
): void {
  observer.onLifecycle?.({ type: 'trouble', with: part, cause: messageOf(error) });
}
