export const HIDDEN = '[hidden]';

const SCHEME = /^\s*[a-z][a-z\d+.-]*:\/\//i;
/** What starts a query, a fragment or path parameters. */
const TAIL = /([?#;]).*/s;
/** From `name:word` to the first `@`. The word is no port number, so the name is no host. */
const PLAIN_LOGIN = /^[^/?#;@[:]*:\d*[^\d/?#;@][^@]*/;
const URI_IN_TEXT = /:\/\/[^\s'"]+/g;

/**
 * Hides the user, the password and all that follows the path. It does not parse the URI, because a password that
 * nobody escaped can hold any character, and a parser would take part of it for the host or the path.
 */
export function redactUri(uri: string): string {
  const [scheme = ''] = SCHEME.exec(uri) ?? [];
  return scheme + redactAddress(uri.slice(scheme.length));
}

/** Hides the credentials of each URI in a command that has a user or a password. */
export function redactUrisIn(text: string): string {
  return text.replace(URI_IN_TEXT, (found) =>
    /^:\/\/[^/]*[:@]/.test(found) && found.includes('@') ? `://${redactAddress(found.slice(3))}` : found,
  );
}

export function redactQuery(path: string): string {
  return path.replace(TAIL, `$1${HIDDEN}`);
}

function redactAddress(address: string): string {
  const at = address.lastIndexOf('@');
  if (at < 0) return redactQuery(address);
  // That `@` may end a password or lie in a query, so either side of it may be secret.
  if (TAIL.test(address.slice(0, at).replace(PLAIN_LOGIN, ''))) return HIDDEN;
  return HIDDEN + redactQuery(address.slice(at));
}
