// Who may ask for what.
import type { FastifyRequest } from 'fastify';
import { isIP } from 'node:net';
import type { Api, ApiContext } from './context.js';
import type { DoorPolicy } from './door-policy.js';
import { ANONYMOUS } from './gate.js';
import { Problem } from './problems.js';
import { RateLimit } from './rate-limit.js';
import type { Access } from './schemas/index.js';
import type { Caller } from './tokens.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** By default GET needs `read` and other methods need `admin`. A `probe` passes every check. */
    needs?: Access | 'nothing' | 'probe';
    /** The route speaks of this process, so a standby answers it too. */
    isLocal?: boolean;
    /** A scheduler that has no tokens answers every user of the machine, and not only its own. */
    isOpenWithoutTokens?: boolean;
  }
  interface FastifyRequest {
    /** Set once the request is let in. */
    caller: Caller | null;
    judgedBy: DoorPolicy | null;
  }
}

export function addFrontDoor(api: Api, { policy }: ApiContext): void {
  const rateLimit = new RateLimit();
  api.decorateRequest('caller', null);
  api.decorateRequest('judgedBy', null);

  const judge = async (request: FastifyRequest, needs: Access | 'nothing'): Promise<void> => {
    const current = await policy();
    request.judgedBy = current;
    request.caller = null;
    const refusal =
      checkHost(request, current) ?? checkOrigin(request, current) ?? (await admit(request, needs, current, rateLimit));
    if (refusal) throw refusal;
  };

  api.addHook('onRequest', async (request, reply) => {
    reply.header('x-content-type-options', 'nosniff').header('cache-control', 'no-store');
    const needs = needsOf(request);
    if (needs !== 'probe') await judge(request, needs);
  });

  // A token may have been revoked while the request waited for a leader, for its own body or for its turn.
  // The hook is not async, so that the handler runs within that turn.
  api.addHook('preHandler', (request, _reply, done) => {
    const needs = needsOf(request);
    if (needs === 'probe' || request.judgedBy === policy()) done();
    else judge(request, needs).then(() => done(), done);
  });
}

export function needsOf({ method, routeOptions }: FastifyRequest): Access | 'nothing' | 'probe' {
  return routeOptions.config.needs ?? (method === 'GET' || method === 'HEAD' ? 'read' : 'admin');
}

async function admit(
  request: FastifyRequest,
  needs: Access | 'nothing',
  policy: DoorPolicy,
  rateLimit: RateLimit,
): Promise<Problem | undefined> {
  const isOpen = !policy.hasTokens && (needs === 'nothing' || request.routeOptions.config.isOpenWithoutTokens);
  const caller = isOpen ? undefined : await policy.gate(request.raw);
  const isNamed = caller !== undefined && !(caller instanceof Problem) && caller !== ANONYMOUS;
  if (!rateLimit.admits(isNamed ? `caller ${caller.name}` : request.ip, policy.requestsPerSecond, performance.now())) {
    const message = `More than ${policy.requestsPerSecond} requests a second. Slow down, or raise --max-requests-per-second.`;
    return new Problem('rate-limited', message);
  }
  if (caller === undefined || needs === 'nothing') return undefined;
  if (caller instanceof Problem) return caller;
  request.caller = caller;
  if (needs === 'admin' && caller.access !== 'admin') {
    return new Problem('forbidden', `The token of ${caller.name} is read-only. This needs an admin token.`);
  }
  return undefined;
}

function checkHost({ headers }: FastifyRequest, { hostnames }: DoorPolicy): Problem | undefined {
  // Only HTTP/1.0 can leave the header out, and no browser does.
  if (headers.host === undefined) return undefined;
  const hostname = headers.host.toLowerCase().replace(/\.?(:\d*)?$/, '');
  if (hostnames.has(hostname) || isIP(hostname.replace(/^\[(.*)\]$/, '$1')) !== 0) return undefined;
  const message = `This scheduler does not answer to the name ${JSON.stringify(hostname)}. Add it with --allowed-host.`;
  return new Problem('unknown-host', message);
}

function checkOrigin({ headers }: FastifyRequest, { ownOrigin }: DoorPolicy): Problem | undefined {
  const { origin, host = '' } = headers;
  // Browsers send no Origin for an image or a script, but they do say where the page came from.
  const isOurs =
    origin === undefined
      ? !['cross-site', 'same-site'].includes(String(headers['sec-fetch-site'])) ||
        headers['sec-fetch-dest'] === 'document'
      : [ownOrigin, `http://${host}`, `https://${host}`].includes(origin);
  if (isOurs) return undefined;
  const message = 'A web page on another origin cannot use this API. Behind a proxy, set --advertise-url.';
  return new Problem('foreign-origin', message);
}
