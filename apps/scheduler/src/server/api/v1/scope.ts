// Which pools a caller may act in.
import { isInPools } from '@paceline/api';
import { Refusal } from '@paceline/planner';
import type { Caller } from '../tokens.js';

/** An admin has every pool, and a read token has none. */
export function hasPool({ access, pools = [] }: Caller, pool: string): boolean {
  return access === 'admin' || isInPools(pool, pools);
}

/** `subject` starts the sentence that says what lies outside the caller's pools. */
export function checkPool(caller: Caller, pool: string, subject: string, remedy = ASK_OWNER): void {
  if (!hasPool(caller, pool)) throw forbidden(`${outsideText(caller, pool, subject)} ${remedy}`);
}

export function checkSecretPool(caller: Caller, pool: string): void {
  checkPool(caller, pool, 'The secret', 'Name one of those as its pool. On the command line, --pool does that.');
}

const ASK_OWNER = 'Use a token for that pool, or ask an admin.';

export function outsideText({ name, pools = [] }: Caller, pool: string, subject: string): string {
  const reach = pools.length > 0 ? `covers only ${pools.join(', ')} and the pools below` : 'covers no pool';
  return `${subject} is in the pool ${pool}, and the token of ${name} ${reach}.`;
}

/** A `Refusal`, since any other error within a change ends the leader's term. */
export function forbidden(message: string): Refusal {
  return new Refusal('forbidden', message);
}
