// Sends a change to a job so that it is safe to repeat.
import { randomUUID } from 'node:crypto';
import { InvalidArgumentError, type Command } from 'commander';
import type { ApiClient } from './api-client.js';
import { connect, type ClientOptions } from './connection.js';
import { persist, type WaitOptions } from './wait.js';

export interface ChangeOptions extends ClientOptions, WaitOptions {
  readonly ifMatch?: string;
  readonly idempotencyKey?: string;
}

const RESEND_LIMIT_MS = 30_000;

export function withConditions(command: Command): Command {
  return command
    .option('--if-match <etag>', 'refuse unless the job still has the etag that plan or status showed', parseHeader)
    .option(
      '--idempotency-key <key>',
      'a second request with this key changes nothing (default: a new key)',
      parseHeader,
    );
}

function parseHeader(text: string): string {
  if (!/^[!-~]{1,128}$/.test(text)) throw new InvalidArgumentError('Give up to 128 ASCII characters, with no spaces.');
  return text;
}

/** Fails at once where there is no scheduler, which the retries of a change would take long to admit. */
export async function connectForChanges(options: ClientOptions): Promise<ApiClient> {
  const client = connect(options);
  await client.get('/v1/status');
  return client;
}

export function sendChange<Body>(
  { ifMatch, idempotencyKey = randomUUID() }: ChangeOptions,
  send: (headers: Record<string, string | undefined>) => Promise<Body>,
): Promise<Body> {
  // A shell drops the quotes that the header needs.
  const etag = ifMatch === undefined || ifMatch === '*' ? ifMatch : `"${ifMatch.replaceAll('"', '')}"`;
  return persist(() => send({ 'idempotency-key': idempotencyKey, 'if-match': etag }), RESEND_LIMIT_MS);
}
