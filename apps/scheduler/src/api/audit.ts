// The record of who changed what.
import type { Api, ApiContext } from './context.js';
import { needsOf } from './front-door.js';

export function addAudit(api: Api, { log }: ApiContext): void {
  // With a level of its own, so that a quiet log still says who changed what.
  const audit = log.child({}, { level: 'info' });

  // Not onResponse: a change must be logged even when its caller has hung up.
  api.addHook('onSend', (request, reply, payload, done) => {
    const { caller, method, url, ip, body } = request;
    if (caller && needsOf(request) === 'admin' && !request.is404 && reply.statusCode !== 307) {
      // A job file holds secrets, and a refused body could hold anything.
      const shown = reply.statusCode < 300 && !(body instanceof Uint8Array) ? (body ?? undefined) : undefined;
      const line = { actor: caller.name, address: ip, method, url, body: shown, status: reply.statusCode };
      audit.info(line, 'audit');
    }
    done(null, payload);
  });
}
