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
/** The whole bodies of the two 503s by which a master says that it does not lead. */
const NOT_LEADING = /^(No leader elected|Master has not finished recovery)$/;
const TIMEOUT_CODE = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/;
const TLS_CODE = /^ERR_(TLS|SSL)_|CERT|^UNABLE_TO_|^EPROTO$/;
/** The alerts of a server that wants a client certificate. In TLS 1.3 they come after the request has been written. */
const CLIENT_CERTIFICATE_CODE = /^ERR_SSL_.*ALERT_.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/;
const LOOKUP_CODE = /^(ENOTFOUND|EAI_)/;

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
  if (status === 503 && NOT_LEADING.test(quoted)) {
    return new MesosError('no-leader', `${said} No master leads yet; if this lasts, check the masters' quorum.`);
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
    case 408:
    case 429:
    case 502:
    case 503:
    case 504:
      // These say nothing of who leads. A proxy may send a 5xx after it has passed the request on.
      return new MesosError(
        'unavailable',
        `${said} If this lasts, check the limits and the log of any proxy before it.`,
        {
          mayHaveLanded: status >= 500,
        },
      );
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
  if (TIMEOUT_CODE.test(code)) return lateAnswer(url);
  if (cause.name === 'HTTPParserError') return malformedAnswer(url, cause);
  if (CLIENT_CERTIFICATE_CODE.test(code)) {
    const remedy = 'If it needs a client certificate, give one that is valid and signed by a CA that it trusts.';
    return new MesosError('tls', `${url.origin} refused the TLS handshake (${code}). ${remedy}`, { cause });
  }
  if (wasSent) {
    // Not every server that misses a client certificate sends an alert before it hangs up.
    const hint = url.protocol === 'https:' ? ' If it always does, check whether it needs a client certificate.' : '';
    return new MesosError('connection-lost', `The connection to ${url.origin} broke (${reason}).${hint}`, options);
  }
  if (TLS_CODE.test(code)) {
    const remedy = 'Check that it serves TLS under that name, and give the CA that signed its certificate.';
    return new MesosError('tls', `TLS with ${url.origin} failed (${reason}). ${remedy}`, options);
  }
  const remedy = LOOKUP_CODE.test(code)
    ? 'Make that name resolve here. Masters can also be found through zk://, or all be listed by IP address.'
    : 'Check the address, and that Mesos is running there.';
  return new MesosError('unreachable', `Cannot reach ${url.origin} (${reason}). ${remedy}`, options);
}

export function lateAnswer(url: URL): MesosError {
  const message = `${url.origin} did not answer in time. Check its load and the network.`;
  return new MesosError('timeout', message, { mayHaveLanded: true });
}

export function malformedAnswer(url: URL, cause: unknown): MesosError {
  const message = `The answer of ${url.origin} is not valid HTTP (${messageOf(cause)}). Check the address, and any proxy.`;
  return new MesosError('protocol', message, { cause, mayHaveLanded: true });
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
