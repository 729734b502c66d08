// The checks that every request passes: its host, its origin, its plugin's rule of access, and its rate.
import rateLimit from '@fastify/rate-limit';
import type { Route } from '@paceline/api';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isIP } from 'node:net';
import type { ApiContext } from './context.js';
import type { DoorPolicy } from './door-policy.js';
import { ANONYMOUS } from './gate.js';
import { noSuchRoute, Problem } from './problems.js';
import type { Caller } from './tokens.js';

declare module 'fastify' {
  interface FastifyContextConfig extends Partial<Pick<Route, 'needs' | 'isLocal' | 'isOpenWithoutTokens'>> {
    takesFileOf?: 'job' | 'pools' | undefined;
    /** Only for a route that tells nothing, and does nothing without a token in its request. */
    takesAnyOrigin?: boolean;
  }
  interface FastifyInstance {
    /** A plugin's rule of access. It sets the request's caller, if there is one, and answers with any refusal. */
    authenticate: (request: FastifyRequest, policy: DoorPolicy) => Problem | undefined | Promise<Problem | undefined>;
  }
  interface FastifyRequest {
    caller: Caller | null;
    judgedBy: DoorPolicy | null;
  }
}

export async function addFrontDoor(api: FastifyInstance, { policy }: ApiContext): Promise<void> {
  api.decorateRequest('caller', null);
  api.decorateRequest('judgedBy', null);
  // Nobody gets into a plugin that has no rule of its own.
  api.decorate('authenticate', noSuchRoute);
  await api.register(rateLimit, {
    global: false,
    timeWindow: 1000,
    max: ({ judgedBy }) => judgedBy?.requestsPerSecond ?? 0,
    // The plugin reads the wall clock. With our own second in the key, setting that clock back shuts nobody out.
    keyGenerator: ({ caller, ip }) =>
      `${Math.floor(performance.now() / 1000)} ${caller && caller !== ANONYMOUS ? `caller ${caller.name}` : ip}`,
  });
  const countRequest = api.createRateLimit();

  const judge = async (request: FastifyRequest): Promise<void> => {
    const current = await policy();
    request.judgedBy = current;
    request.caller = null;
    const misdirected = checkHost(request, current) ?? checkOrigin(request, current);
    if (misdirected) throw misdirected;
    const refusal = await request.server.authenticate(request, current);
    // Refused requests count too, which slows the guessing of tokens.
    const count = await countRequest(request);
    if (!count.isAllowed && count.isExceeded) {
      const message = `More than ${count.max} requests a second. Slow down, or raise --max-requests-per-second.`;
      throw new Problem('rate-limited', message);
    }
    if (refusal) throw refusal;
  };

  api.addHook('onRequest', async (request, reply) => {
    reply.header('x-content-type-options', 'nosniff').header('cache-control', 'no-store');
    if (!isProbe(request)) await judge(request);
  });

  // A token may have been revoked while the request waited for a leader, for its own body or for its turn.
  // The hook is not async, so that the handler runs within that turn.
  api.addHook('preHandler', (request, _reply, done) => {
    if (isProbe(request) || request.judgedBy === policy()) done();
    else judge(request).then(() => done(), done);
  });
}

export function isProbe({ routeOptions }: FastifyRequest): boolean {
  return routeOptions.config.needs === 'probe';
}

function checkHost({ headers }: FastifyRequest, { hostnames }: DoorPolicy): Problem | undefined {
  // Only HTTP/1.0 can leave the header out, and no browser does.
  if (headers.host === undefined) return undefined;
  const hostname = headers.host.toLowerCase().replace(/\.?(:\d*)?$/, '');
  if (hostnames.has(hostname) || isIP(hostname.replace(/^\[(.*)\]$/, '$1')) !== 0) return undefined;
  const message = `This scheduler does not answer to the name ${JSON.stringify(hostname)}. Add it with --allowed-host.`;
  return new Problem('unknown-host', message);
}

function checkOrigin({ headers, routeOptions }: FastifyRequest, { ownOrigin }: DoorPolicy): Problem | undefined {
  if (routeOptions.config.takesAnyOrigin) return undefined;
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
