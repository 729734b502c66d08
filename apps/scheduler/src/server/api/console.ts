import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { CONSOLE_URL } from '../../paths.js';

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

export async function consolePlugin(scope: FastifyInstance): Promise<void> {
  // The console's files hold nothing of the cluster, and it needs them to ask for a token.
  scope.decorate('authenticate', () => undefined);
  await scope.register(fastifyStatic, {
    root: CONSOLE_URL,
    // A route for each file, so that no other path reaches the disk.
    wildcard: false,
    cacheControl: false,
    setHeaders(response) {
      response.setHeader('content-security-policy', CONTENT_SECURITY_POLICY);
      response.setHeader('referrer-policy', 'no-referrer');
    },
  });
}
