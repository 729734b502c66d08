import { StoreError } from '@paceline/engine';
import pg from 'pg';
import { damagedError, SALVAGE_HINT } from '../database.js';

export interface Server {
  readonly url: string;
  /** For messages: no user or password. */
  readonly place: string;
  readonly leaseMs: number;
}

/** An unescaped `/`, `?` or `#` in a password would turn the rest of it into a name that messages show. */
const SPLIT_PASSWORD = /^[a-z]+:\/\/[^/?#@]*[/?#].*@/i;
const AT_IN_A_PARAMETER = /^[^@#]*\/\/[^@#]*\/[^@#]*\?[a-z_]+=/i;

export function serverAt(url: string, leaseMs: number): Server {
  let problem = 'it is not a valid URL';
  try {
    if (/^postgres(ql)?:\/\//i.test(url) && (!SPLIT_PASSWORD.test(url) || AT_IN_A_PARAMETER.test(url))) {
      const { host, port, database } = new pg.Client({ connectionString: url });
      return { url, place: `PostgreSQL at ${host}:${port}/${database ?? ''}`, leaseMs };
    }
  } catch (error) {
    // Only a certificate file's error is repeated. The parser's own may quote the URL.
    const { path, message } = error as NodeJS.ErrnoException;
    if (path !== undefined) problem = message;
  }
  throw new StoreError(
    'bad-store',
    `Cannot use the store's URL: ${problem}. ` +
      'Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.',
  );
}

/** Throws what opening the store would throw for a malformed URL. It connects to nothing. */
export function checkPostgresUrl(url: string): void {
  serverAt(url, 0);
}

/** A refused login, and a database that does not exist. */
const WRONG_LOGIN_SQL_STATES = /^(28|3D)/;
/** The client's own refusals have no common code. */
const WRONG_SECURITY = /^SASL|\bSSL\b|certificate/;

/**
 * Before the first successful connection, a login or TLS error means a wrong setting, so it becomes `bad-store`. After
 * that, the same errors count as temporary.
 */
export function firstContactError(error: unknown): unknown {
  if (!(error instanceof StoreError) || !(error.cause instanceof Error)) return error;
  const { cause } = error;
  const isWrong =
    cause instanceof pg.DatabaseError
      ? WRONG_LOGIN_SQL_STATES.test(cause.code ?? '')
      : !('syscall' in cause) && WRONG_SECURITY.test(cause.message);
  if (!isWrong) return error;
  return new StoreError(
    'bad-store',
    `${error.message} Check the user, password and database in the URL, and its sslmode.`,
  );
}

const OLDEST_VERSION = 12;

/** `versionNumber` is the server's `server_version_num`, such as 150004. */
export function checkVersion({ place }: Server, versionNumber: number): void {
  const version = Math.floor(versionNumber / 10_000);
  if (version >= OLDEST_VERSION) return;
  throw new StoreError('bad-store', `${place} is version ${version}. Upgrade it to ${OLDEST_VERSION} or later.`);
}

/** Bad data, a broken constraint, a missing right or table, a limit: trying again would not help. */
const LASTING_SQL_STATES = /^(22|23|42|54)/;
const CORRUPTION_SQL_STATES = /^XX00[12]/;

export function postgresError({ place }: Server, cause: unknown): StoreError {
  if (cause instanceof StoreError) return cause;
  const { code = '', message } = cause as NodeJS.ErrnoException;
  if (CORRUPTION_SQL_STATES.test(code)) return damagedError(place, message, SALVAGE_HINT);
  const lasting = cause instanceof pg.DatabaseError && LASTING_SQL_STATES.test(code);
  const remedy = code === '42501' ? ' Let the user own the database, or a schema named paceline in it.' : '';
  // These fields quote rows, which hold environment values, and a logger would print them.
  if (cause instanceof pg.DatabaseError) cause.detail = cause.where = undefined;
  return new StoreError(lasting ? 'bad-store' : 'unavailable', `Cannot use ${place}: ${message || code}.${remedy}`, {
    cause,
  });
}
