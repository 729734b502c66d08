import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { basename } from 'node:path';
import { CONSOLE_URL } from '../../paths.js';
import { addHandoff } from './handoff.js';

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/**
 * A worker is bound by the policy of its own script. The courier must reach schedulers that joined after it was loaded,
 * so its policy names a path and no host. It has no access to the page or its storage.
 */
const COURIER_POLICY = "default-src 'none'; connect-src http://*:*/handoff https://*:*/handoff";

export async function consolePlugin(scope: FastifyInstance): Promise<void> {
  // The console's files hold nothing of the cluster, and it needs them to ask for a token.
  scope.decorate('authenticate', () => undefined);
  // A standby serves the page too. A redirect could lead to a leader that has just died, or away from a proxy.
  scope.addHook('onRoute', (route) => void (route.config = { ...route.config, isLocal: true }));
  addHandoff(scope);
  await scope.register(fastifyStatic, {
    root: CONSOLE_URL,
    // A route for each file, so that no other path reaches the disk.
    wildcard: false,
    cacheControl: false,
    setHeaders(response, path) {
      const isCourier = basename(path) === 'courier.js';
      response.setHeader('content-security-policy', isCourier ? COURIER_POLICY : CONTENT_SECURITY_POLICY);
      response.setHeader('referrer-policy', 'no-referrer');
    },
  });
}
