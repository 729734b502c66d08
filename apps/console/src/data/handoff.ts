// Moves the tab to another scheduler, signed in and on the same view. The address holds only a ticket that works once.
import { token } from './api.js';
import type { Delivery } from './delivery.js';
import { randomId } from './random.js';

const TICKET = /^#ticket=([\da-f]{32})/;
/** A scheduler takes 1 MiB in all. */
const MAX_STORED_BYTES = 1_000_000;
const CLAIM_LIMIT_MS = 5000;
const DRAFT_PREFIX = 'paceline-draft';

let courier: Worker | undefined;

/** Call while our own scheduler can still serve the courier's script. */
export function prepareToMove(): void {
  if (courier) return;
  courier = new Worker('courier.js');
  courier.addEventListener('error', () => (courier = undefined));
}

function drafts(): Record<string, string> {
  const entries = Object.entries<string>(sessionStorage).filter(([key]) => key.startsWith(DRAFT_PREFIX));
  return Object.fromEntries(entries);
}

function canCarryDrafts(): boolean {
  return token.get() !== undefined && new Blob([JSON.stringify(drafts())]).size <= MAX_STORED_BYTES;
}

/** A dialog that has sent its change, or a draft on the screen that cannot go along. */
export function wouldLoseWork(): boolean {
  if (document.querySelector('[data-unsaved]')) return true;
  return document.querySelector('textarea') !== null && Object.keys(drafts()).length > 0 && !canCarryDrafts();
}

/** Resolves with false, and stays, unless a scheduler answers there. */
export async function moveTo(origin: string): Promise<boolean> {
  const [ticket, secret] = [randomId(), token.get()];
  const body = secret && JSON.stringify({ ticket, token: secret, stored: canCarryDrafts() ? drafts() : {} });
  if (!(await deliver({ origin, body: body ?? '' }))) return false;
  // Signing out over there must leave no token here.
  addEventListener('pagehide', () => sessionStorage.clear());
  location.replace(`${origin}/#${secret ? `ticket=${ticket}` : ''}${location.hash.slice(1)}`);
  return true;
}

function deliver(delivery: Delivery): Promise<boolean> {
  return new Promise((resolve) => {
    if (!courier) {
      resolve(false);
      return;
    }
    courier.onmessage = ({ data }: MessageEvent<boolean>) => resolve(data);
    courier.onerror = () => resolve(false);
    courier.postMessage(delivery);
  });
}

/** Call before the first request. If the ticket is of no use, the user is asked to sign in. */
export async function claimTicket(): Promise<void> {
  const ticket = TICKET.exec(location.hash)?.[1];
  if (ticket === undefined) return;
  history.replaceState(null, '', location.hash.replace(TICKET, '#'));
  const parcel = await fetch('handoff/claim', {
    method: 'POST',
    body: ticket,
    signal: AbortSignal.timeout(CLAIM_LIMIT_MS),
  })
    .then((reply) =>
      reply.ok ? (reply.json() as Promise<{ token: string; stored: Record<string, string> }>) : undefined,
    )
    .catch(() => undefined);
  if (!parcel) return;
  for (const [key, value] of Object.entries(parcel.stored)) sessionStorage.setItem(key, value);
  token.set(parcel.token);
}
