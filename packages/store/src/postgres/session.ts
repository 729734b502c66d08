import pg from 'pg';
import { closedError, type Rows } from '../database.js';
import { checkVersion, postgresError, type Server } from './server.js';

export interface Query {
  readonly sql: string;
  readonly params?: readonly unknown[] | undefined;
  /** Prepares the statement under this name, once for each connection. */
  readonly name?: string;
  readonly timeoutMs?: number | undefined;
}

export type Run = (query: Query) => Promise<Rows>;

export async function runAll(run: Run, queries: readonly Query[]): Promise<Rows[]> {
  const results: Rows[] = [];
  for (const query of queries) results.push(await run(query));
  return results;
}

export interface SessionOptions {
  /** Shown in pg_stat_activity, unless the URL has an `application_name`. */
  readonly purpose: string;
  /** How long a query may take, unless it says otherwise. */
  readonly timeoutMs: number;
  /** How long the server lets a transaction wait for us. The lease time by default. */
  readonly idleMs?: number;
  /** Called when a connection is dropped, unless by `close`. The server has then forgotten its locks, or soon will. */
  readonly onDrop?: () => void;
}

/** For work that grows with the store: a migration, or the removal of a huge job. */
export const LONG_TIMEOUT_MS = 600_000;

const CONNECT_TIMEOUT_MS = 5000;
const NUMBER_TYPES = new Set<number>([pg.types.builtins.INT4, pg.types.builtins.INT8, pg.types.builtins.NUMERIC]);

/** Every number that we store is exact as a double, and all else is read as text. */
const types = { getTypeParser: (type: number) => (NUMBER_TYPES.has(type) ? Number : String) };

/** One connection, made when needed and dropped after any failure, which also ends its transaction. */
export class Session {
  readonly #server: Server;
  readonly #options: SessionOptions;
  #client: pg.Client | undefined;
  #previous: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(server: Server, options: SessionOptions) {
    this.#server = server;
    this.#options = options;
  }

  query(query: Query): Promise<Rows> {
    return this.use((run) => run(query));
  }

  /** Gives `work` the connection to itself. Its `run` never moves to a new connection. */
  use<Result>(work: (run: Run) => Promise<Result>): Promise<Result> {
    const result = this.#previous.then(async () => {
      if (this.#closed) throw closedError();
      try {
        const client = this.#client ?? (await this.#connect());
        return await work((query) => this.#query(client, query));
      } catch (error) {
        this.#drop();
        throw error;
      }
    });
    this.#previous = result.catch(() => undefined);
    return result;
  }

  close(): void {
    this.#closed = true;
    this.#drop();
  }

  async #connect(): Promise<pg.Client> {
    const { url, leaseMs } = this.#server;
    const { purpose, idleMs = leaseMs } = this.#options;
    try {
      const client = new pg.Client({
        connectionString: url,
        application_name: `paceline ${purpose}`,
        connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
        keepAlive: true,
        keepAliveInitialDelayMillis: 10_000,
        types,
      });
      this.#client = client;
      client.on('error', () => {
        if (this.#client === client) this.#drop();
      });
      await client.connect();
      // First, since an older server would refuse the settings below with no word of why.
      const versions = await this.#query(client, { sql: 'SHOW server_version_num', timeoutMs: CONNECT_TIMEOUT_MS });
      checkVersion(this.#server, Number(versions[0]?.[0]));
      await this.#query(client, {
        sql: `SET search_path = paceline; SET jit = off; SET max_parallel_workers_per_gather = 0;
              SET default_transaction_isolation = 'read committed';
              SET statement_timeout = ${LONG_TIMEOUT_MS}; SET lock_timeout = ${Math.ceil(leaseMs)};
              SET idle_in_transaction_session_timeout = ${Math.ceil(idleMs)};
              SELECT set_config('synchronous_commit', 'on', false)
              WHERE current_setting('synchronous_commit') <> 'remote_apply'`,
        timeoutMs: CONNECT_TIMEOUT_MS,
      });
      return client;
    } catch (error) {
      throw postgresError(this.#server, error);
    }
  }

  /** The server's own timeouts cannot help when it is the server or the network that hangs. */
  async #query(client: pg.Client, { sql, params, name, timeoutMs = this.#options.timeoutMs }: Query): Promise<Rows> {
    const giveUp = (): void => void client.connection.stream.destroy(new Error(`no answer within ${timeoutMs} ms`));
    const timer = setTimeout(giveUp, timeoutMs);
    try {
      return (await client.query({ text: sql, values: params as unknown[], name, rowMode: 'array' })).rows;
    } catch (error) {
      throw this.#closed ? closedError() : postgresError(this.#server, error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Says goodbye, but does not wait for a server that may be gone. */
  #drop(): void {
    const client = this.#client;
    if (!client) return;
    this.#client = undefined;
    void client.end();
    client.connection.stream.destroy(new Error('the connection was closed'));
    if (!this.#closed) this.#options.onDrop?.();
  }
}
