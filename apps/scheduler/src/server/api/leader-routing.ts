// Only the leader knows the cluster, so a standby sends its clients there, and so does a leader that hands over.
import { setTimeout as sleep } from 'node:timers/promises';
import { PEERS_HEADER, SCHEDULER_HEADER } from '@paceline/api';
import type { FastifyInstance, FastifyReply, FastifyRequest, HookHandlerDoneFunction } from 'fastify';
import type { ApiContext } from './context.js';
import { isProxied } from './gate.js';

type Context = Pick<ApiContext, 'engine' | 'roster' | 'handover'>;

/** A start or a takeover is usually over by then, and its callers are spared a 503. */
const LEADER_WAIT_MS = 2000;
/** A leader that hands over first finishes what is under way. */
const SUCCESSOR_WAIT_MS = 5000;
const LEADER_POLL_MS = 20;

export function addLeaderRouting(api: FastifyInstance, context: Context): void {
  const route = (request: FastifyRequest, reply: FastifyReply, done: HookHandlerDoneFunction): void => {
    if (request.routeOptions.config.isLocal) done();
    else redirectOnceKnown(context, request, reply, done);
  };
  api.addHook('onRequest', (request, reply, done) => {
    if (request.caller) nameSchedulers(context, request, reply);
    route(request, reply, done);
  });
  // A handover may have begun while the request waited for its body or its turn.
  api.addHook('preHandler', (request, reply, done) => {
    if (context.handover.isUnderWay) route(request, reply, done);
    else done();
  });
}

/** For a read that found the term at its end. It calls `otherwise` if no other scheduler is known to lead. */
export function passOn(context: Context, request: FastifyRequest, reply: FastifyReply, otherwise: () => void): void {
  (context.handover.isUnderWay ? redirectOnceKnown : redirect)(context, request, reply, otherwise);
}

function redirectOnceKnown(
  context: Context,
  request: FastifyRequest,
  reply: FastifyReply,
  otherwise: () => void,
): void {
  if (isLeaderExpected(context)) void waitForLeader(context).then(() => redirect(context, request, reply, otherwise));
  else redirect(context, request, reply, otherwise);
}

function redirect(context: Context, request: FastifyRequest, reply: FastifyReply, otherwise: () => void): void {
  const leaderUrl = leaderElsewhere(context);
  if (leaderUrl === undefined) otherwise();
  // A request line may hold a whole URL, which must not choose the host.
  else reply.redirect(leaderUrl + request.url.replace(/^(?!\/)([a-z]+:\/\/)?[^/]*/i, ''), 307);
}

/** On the raw response, so that a stream has them too. */
function nameSchedulers({ roster }: Context, request: FastifyRequest, { raw }: FastifyReply): void {
  raw.setHeader(SCHEDULER_HEADER, roster.ownUrl);
  // The client of a proxy is meant to stay with that proxy.
  if (roster.peerUrls.length > 0 && !isProxied(request.headers)) raw.setHeader(PEERS_HEADER, roster.peerUrls.join(','));
}

function leaderElsewhere({ engine, roster, handover }: Context): string | undefined {
  if (handover.isUnderWay) return roster.successorUrl;
  const { role, leaderUrl } = engine.status;
  return role === 'standby' ? leaderUrl : undefined;
}

function isLeaderExpected({ engine, roster, handover }: Context): boolean {
  if (handover.isUnderWay) return roster.successorUrl === undefined;
  const { role, leaderUrl } = engine.status;
  return role === 'loading' || (role === 'standby' && leaderUrl === undefined);
}

async function waitForLeader(context: Context): Promise<void> {
  const deadlineMs = performance.now() + (context.handover.isUnderWay ? SUCCESSOR_WAIT_MS : LEADER_WAIT_MS);
  while (isLeaderExpected(context) && performance.now() < deadlineMs) await sleep(LEADER_POLL_MS);
}
