import type { Cancel } from '../clock.js';
import type { Pool } from '../resources/pool.js';
import type { OfferIdentity } from '../validation/launch.js';
import type { Agent } from './agent.js';
import type { Framework } from './framework.js';

export interface Offer extends OfferIdentity {
  readonly id: string;
  readonly framework: Framework;
  readonly agent: Agent;
  readonly resources: Pool;
  readonly sentMs: number;
}

export interface InverseOffer {
  readonly id: string;
  readonly framework: Framework;
  readonly agent: Agent;
}

export interface Filter {
  readonly framework: Framework;
  /** Nothing for a filter on inverse offers. */
  readonly refused: { readonly role: string; readonly resources: Pool } | undefined;
  readonly cancel: Cancel;
}
