// Only the leader knows the cluster, so a standby sends its clients there.
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { ApiContext } from './context.js';

type Engine = ApiContext['engine'];

/** A start or a takeover is usually over by then, and its callers are spared a 503. */
const LEADER_WAIT_MS = 2000;
const LEADER_POLL_MS = 20;

export function addLeaderRouting(api: FastifyInstance, { engine }: ApiContext): void {
  api.addHook('onRequest', (request, reply, done) => {
    const route = (): void => {
      if (!redirectToLeader(engine, request, reply)) done();
    };
    if (isLeaderExpected(engine) && !request.routeOptions.config.isLocal) void waitForLeader(engine).then(route);
    else route();
  });
}

/** False when the request is ours to answer, or no leader is known. */
export function redirectToLeader(engine: Engine, request: FastifyRequest, reply: FastifyReply): boolean {
  const { role, leaderUrl } = engine.status;
  if (role !== 'standby' || leaderUrl === undefined || request.routeOptions.config.isLocal) return false;
  // A request line may hold a whole URL, which must not choose the host.
  reply.redirect(leaderUrl + request.url.replace(/^(?!\/)([a-z]+:\/\/)?[^/]*/i, ''), 307);
  return true;
}

function isLeaderExpected({ status }: Engine): boolean {
  return status.role === 'loading' || (status.role === 'standby' && status.leaderUrl === undefined);
}

async function waitForLeader(engine: Engine): Promise<void> {
  const deadlineMs = performance.now() + LEADER_WAIT_MS;
  while (isLeaderExpected(engine) && performance.now() < deadlineMs) await sleep(LEADER_POLL_MS);
}
