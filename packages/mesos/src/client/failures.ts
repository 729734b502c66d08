// The one place where statuses and socket errors become MesosErrors.
import { MesosError, messageOf } from '../errors.js';

export interface Answer {
  readonly status: number;
  readonly location: string | undefined;
  readonly body: Buffer;
}

export const MAX_ERROR_BODY_BYTES = 4096;
const MAX_QUOTED_CHARACTERS = 300;
const MAX_REDIRECTS = 5;
const SUBSCRIPTION_GONE = /Framework is not (subscribed|connected)|Framework cannot be found|match the stream ID/;
const TIMEOUT_CODE = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/;
const TLS_CODE = /^ERR_(TLS|SSL)_|CERT|^UNABLE_TO_|^EPROTO$/;

/** A standby's 307. */
export class Redirect extends MesosError {
  readonly target: URL;

  constructor(from: URL, target: URL) {
    super('redirected', `The master at ${from.origin} is not the leader, and points to ${target.origin}.`);
    this.target = target;
  }
}

/** What an answer other than success means. */
export function refusal(url: URL, { status, location, body }: Answer): MesosError {
  if (status === 307) return redirect(url, location);
  const text = body.toString(undefined, 0, MAX_ERROR_BODY_BYTES);
  const quoted = text
    .replace(/[\p{Cc}\s]+/gu, ' ')
    .trim()
    .slice(0, MAX_QUOTED_CHARACTERS);
  const said = `${url.origin} answered ${status}${quoted && ` "${quoted}"`}.`;
  if ((status === 400 || status === 403) && SUBSCRIPTION_GONE.test(text)) {
    return new MesosError('not-subscribed', `${said} The subscription is gone.`);
  }
  switch (status) {
    case 400:
      return new MesosError('bad-request', said);
    case 401:
      return new MesosError(
        'unauthorized',
        `${said} Give a principal and secret that Mesos knows; it never accepts a secret with a colon.`,
      );
    case 403:
      return new MesosError('forbidden', `${said} Check that the ACLs of Mesos allow this principal.`);
    case 404:
      return new MesosError('not-found', `${said} Check the address, and the ids in the request.`);
    case 503:
      // A proxy's 503, unlike the master's own, may come after it passed the request on.
      return new MesosError('no-leader', `${said} No master leads yet; if this lasts, check the masters' quorum.`, {
        mayHaveLanded: !/No leader elected|not finished recovery/.test(text),
      });
  }
  if (status >= 500) return new MesosError('server-error', `${said} See its log.`, { mayHaveLanded: true });
  return new MesosError('protocol', `${said} Check that this is the address of Mesos 1.x.`, {
    mayHaveLanded: status < 300,
  });
}

/** What a failure below HTTP means. `wasSent` says whether the request had been handed to a socket. */
export function networkFailure(url: URL, cause: Error, wasSent: boolean): MesosError {
  if (cause instanceof MesosError) return cause;
  const code = String((cause as NodeJS.ErrnoException).code);
  const reason = messageOf(cause);
  const options = { cause, mayHaveLanded: wasSent };
  if (TIMEOUT_CODE.test(code)) {
    return new MesosError('timeout', `${url.origin} did not answer in time. Check its load and the network.`, options);
  }
  if (wasSent) return new MesosError('connection-lost', `The connection to ${url.origin} broke (${reason}).`, options);
  if (TLS_CODE.test(code)) {
    const remedy = 'Check that it serves TLS under that name, and give the CA that signed its certificate.';
    return new MesosError('tls', `TLS with ${url.origin} failed (${reason}). ${remedy}`, options);
  }
  const remedy = 'Check the address, and that Mesos is running there.';
  return new MesosError('unreachable', `Cannot reach ${url.origin} (${reason}). ${remedy}`, options);
}

/** Whether a call's failure shows that its stream no longer counts. */
export function endsSubscription({ code }: MesosError): boolean {
  return code === 'not-subscribed' || code === 'redirected' || code === 'insecure-redirect' || code === 'no-leader';
}

/** An error if following a redirect from the last of `visited` would go in circles. */
export function redirectLoop(visited: readonly URL[], target: URL): MesosError | undefined {
  if (visited.length <= MAX_REDIRECTS && !visited.some(({ href }) => href === target.href)) return undefined;
  const route = [...visited, target].map(({ host }) => host).join(' -> ');
  return new MesosError('redirect-loop', `The masters point at each other (${route}). An election should settle it.`);
}

function redirect(from: URL, location: string | undefined): MesosError {
  // Mesos sends `//host:port/path`; its documentation shows a bare `host:port`.
  const reference = location && !/^(\/|\w+:\/\/)/.test(location) ? `//${location}` : location;
  const target = reference && URL.canParse(reference, from.href) ? new URL(reference, from) : undefined;
  if (!target || !/^https?:$/.test(target.protocol)) {
    return new MesosError(
      'protocol',
      `${from.origin} redirected without a usable Location. Check any proxy before it.`,
    );
  }
  if (from.protocol === 'https:' && target.protocol === 'http:') {
    const message = `${from.origin} redirected to ${target.origin}, which would drop TLS. Serve TLS on every master.`;
    return new MesosError('insecure-redirect', message);
  }
  if (target.pathname === '/') target.pathname = from.pathname;
  return new Redirect(from, target);
}
