import type { SentCall } from './link.js';
import type { Mesos } from './mesos.js';
import type { StoreServer } from './store.js';
import type { ProcessClock, Time } from './time.js';

/** What the referee's rules see of the world. The world owns them, so they cannot import it. */
export interface Watched {
  readonly mesos: Mesos;
  readonly store: StoreServer;
  readonly time: Time;
  readonly referee: { require(holds: boolean, breach: string): void };
  readonly leader: { readonly clock: ProcessClock } | undefined;
  sent(type: string): SentCall[];
}
