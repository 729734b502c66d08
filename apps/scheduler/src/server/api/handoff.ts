// How a console's tab stays signed in when it moves here from another scheduler. Each origin has its own storage, and a
// URL is no place for a token. So the old page leaves the token here under a random ticket, and the new page claims it.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Problem } from './problems.js';
import type { Caller } from './tokens.js';

const TICKET_LIFE_MS = 30_000;
const MAX_WAITING = 100;
const MAX_PARCEL_BYTES = 1024 * 1024;

const PARCEL = z.object({
  ticket: z.string().regex(/^[\da-f]{32}$/),
  token: z.string(),
  /** What else the tab has stored, such as the draft of a job. */
  stored: z.record(z.string(), z.string()),
});
type Parcel = z.infer<typeof PARCEL>;

export function addHandoff(scope: FastifyInstance): void {
  const waiting = new Map<string, Omit<Parcel, 'ticket'>>();

  // The answer is the same whatever was sent, so a foreign page learns only that a scheduler is here.
  scope.post('/handoff', { bodyLimit: MAX_PARCEL_BYTES, config: { takesAnyOrigin: true } }, async (request, reply) => {
    const parcel = parcelOf(request.body);
    const caller = parcel && (await holderOf(parcel.token, request));
    if (parcel && caller && waiting.size < MAX_WAITING) {
      const { ticket, token, stored } = parcel;
      // A reader or a team must not be able to plant a draft for an admin to submit.
      waiting.set(ticket, { token, stored: caller.access === 'admin' ? stored : {} });
      setTimeout(() => waiting.delete(ticket), TICKET_LIFE_MS).unref();
    }
    return reply.code(204).header('access-control-allow-origin', '*').send();
  });

  scope.post('/handoff/claim', ({ body }) => {
    const ticket = typeof body === 'string' ? body : '';
    const parcel = waiting.get(ticket);
    if (!waiting.delete(ticket)) throw new Problem('unauthorized', 'The ticket is unknown, used or too old. Sign in.');
    return parcel;
  });
}

/** It comes as plain text, which a browser sends to another origin without asking first. */
function parcelOf(body: unknown): Parcel | undefined {
  try {
    return PARCEL.parse(JSON.parse(body as string));
  } catch {
    return undefined;
  }
}

async function holderOf(token: string, { raw, judgedBy }: FastifyRequest): Promise<Caller | undefined> {
  // Without tokens the gate goes by the connection, which a foreign page in the owner's browser has too.
  if (!judgedBy?.hasTokens) return undefined;
  raw.headers.authorization = `Bearer ${token}`;
  const caller = await judgedBy.gate(raw);
  return caller instanceof Problem ? undefined : caller;
}
