import type { FastifyReply } from 'fastify';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { CONSOLE_URL } from '../../../paths.js';
import type { Api } from '../context.js';
import { Problem } from '../problems.js';

const CONTENT_TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
  ['.png', 'image/png'],
  ['.ico', 'image/x-icon'],
]);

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

/** The console's files hold nothing of the cluster, and it needs them to ask for a token. */
export function addConsoleRoutes(api: Api): void {
  const options = { config: { needs: 'nothing' }, schema: { hide: true } } as const;
  api.get('/', options, (_request, reply) => sendFile(reply, 'index.html'));
  api.get<{ Params: { file: string } }>('/:file', options, ({ params }, reply) => sendFile(reply, params.file));
}

async function sendFile(reply: FastifyReply, name: string): Promise<Buffer> {
  const type = /^\w[\w.-]*$/.test(name) ? CONTENT_TYPES.get(extname(name)) : undefined;
  const content = type && (await readFile(new URL(name, CONSOLE_URL)).catch(() => undefined));
  if (!content) {
    throw new Problem('route-not-found', `The console has no file ${JSON.stringify(name)}. The API is under /v1.`);
  }
  reply.type(type).header('content-security-policy', CONTENT_SECURITY_POLICY).header('referrer-policy', 'no-referrer');
  return content;
}
