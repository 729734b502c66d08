// Sends a change to a job so that it is safe to repeat.
import { randomUUID } from 'node:crypto';
import type { ApiRequest } from '@paceline/api';
import type { Rerun } from '@paceline/planner';
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { ClientOptions } from './connection.js';
import type { WaitOptions } from './wait.js';

export interface ChangeOptions extends ClientOptions, WaitOptions {
  readonly ifMatch?: string;
  readonly idempotencyKey?: string;
}

export type ChangeHeaders = ApiRequest<'startJob'>['headers'];

export function withConditions(command: Command): Command {
  return command
    .option('--if-match <etag>', 'refuse unless the job still has the etag that plan or status showed', parseHeader)
    .option(
      '--idempotency-key <key>',
      'a second request with this key changes nothing (default: a new key)',
      parseHeader,
    );
}

export interface RerunOptions {
  readonly rerunAll?: boolean;
  readonly rerunUnfinished?: boolean;
}

export function withRerun(command: Command): Command {
  return command
    .addOption(new Option('--rerun-all', "run all of a batch job's instances again").conflicts('rerunUnfinished'))
    .option('--rerun-unfinished', "run those of a batch job's instances that have not succeeded");
}

export function rerunOf({ rerunAll, rerunUnfinished }: RerunOptions): Rerun | undefined {
  return rerunAll ? 'all' : rerunUnfinished ? 'unfinished' : undefined;
}

export function withForce(command: Command): Command {
  return command.option('--force', 'give up tasks that are out of reach, though they may still be running');
}

function parseHeader(text: string): string {
  if (!/^[!-~]{1,128}$/.test(text)) throw new InvalidArgumentError('Give up to 128 ASCII characters, with no spaces.');
  return text;
}

export function sendChange<Body>(
  { ifMatch, idempotencyKey = randomUUID() }: ChangeOptions,
  send: (headers: ChangeHeaders) => Promise<Body>,
): Promise<Body> {
  // A shell drops the quotes that the header needs.
  const etag = ifMatch === undefined || ifMatch === '*' ? ifMatch : `"${ifMatch.replaceAll('"', '')}"`;
  return send({ 'idempotency-key': idempotencyKey, 'if-match': etag });
}
