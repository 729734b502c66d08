// The record of who changed what, who fetched what may hold secrets, and who was turned away.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LogBudget } from '../observers/log-budget.js';
import type { ApiContext } from './context.js';

const REFUSAL_LINES = 100;
const REFUSAL_WINDOW_MS = 10_000;
const MAX_PATH_LENGTH = 300;

export function addAudit(api: FastifyInstance, { log }: ApiContext): void {
  // With a level of its own, so that a quiet log still says who changed what.
  const audit = log.child({}, { level: 'info' });
  const newBudget = (): LogBudget =>
    new LogBudget(REFUSAL_LINES, REFUSAL_WINDOW_MS, (leftOut) =>
      audit.info({ of: 'audit', leftOut }, 'lines left out'),
    );
  // Two, so that a stranger's flood cannot hide what the holder of a token tries.
  const [ofStrangers, ofCallers] = [newBudget(), newBudget()];

  // Not onResponse: a change must be logged even when its caller has hung up.
  api.addHook('onSend', (request, { statusCode: status }, payload, done) => {
    const { caller, method, ip } = request;
    const isLogged =
      status === 401 || status === 403
        ? (caller ? ofCallers : ofStrangers).admits()
        : status !== 307 && needsRecord(request);
    if (isLogged) {
      const asked = status < 300 ? checkedParts(request) : { url: pathOf(request) };
      audit.info({ actor: caller?.name, address: ip, method, ...asked, status }, 'audit');
    }
    done(null, payload);
  });
}

/** An admin or a team can fetch any file of a sandbox, where a read token gets only a task's output. */
function needsRecord({ caller, method, routeOptions: { config, schema } }: FastifyRequest): boolean {
  if (!caller || caller.access === 'read') return false;
  const isChange = config.needs === 'team' && method !== 'GET' && method !== 'HEAD';
  return isChange || config.needs === 'admin' || schema?.operationId === 'downloadFile';
}

/** Only what the route's schema has checked, since anything else could be a secret. A job file holds some too. */
function checkedParts(request: FastifyRequest): { url: string; body: unknown } {
  const { url, query, body, routeOptions } = request;
  const taken = routeOptions.schema?.querystring ? Object.keys(query as object) : [];
  const parameters = /\?([^#]*)/.exec(url)?.[1]?.split('&') ?? [];
  const search = parameters.filter((parameter) => taken.includes(parameter.replace(/=.*/, ''))).join('&');
  return {
    url: pathOf(request) + (search && `?${search}`),
    body: routeOptions.schema?.body && !(body instanceof Uint8Array) ? (body ?? undefined) : undefined,
  };
}

/** A request line may hold a whole URL, with a password. */
function pathOf({ url }: FastifyRequest): string {
  return url.replace(/^[a-z]+:\/\/[^/]*|[?#].*/gi, '').slice(0, MAX_PATH_LENGTH);
}
