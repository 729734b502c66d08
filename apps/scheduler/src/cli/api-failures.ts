// What a failed request means to the user, and what to do about it.
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf } from '@paceline/mesos/errors';
import { CommandError } from '../common/errors.js';
import { EXIT } from '../common/exit-codes.js';

interface Problem {
  readonly code?: string;
  readonly title?: string;
  readonly detail?: string;
  readonly problems?: readonly { readonly message: string }[];
}

/** Statuses that may pass by themselves: a rate limit, a change of leader, a proxy with nothing behind it. */
const PASSING_STATUSES = new Set([429, 502, 503, 504]);
const TOKEN_HINT = 'Set PACELINE_TOKEN, or name a file that holds the token with --token-file.';

export function unreachable(url: URL, cause: unknown): CommandError {
  const reason = messageOf(cause).trim();
  if (/certificate/i.test(reason)) {
    return new CommandError(
      'untrusted-certificate',
      `Cannot trust ${url.origin}: ${reason}.\nName the certificate of its authority with --ca, and use a host name that it covers.`,
    );
  }
  return new CommandError(
    'unreachable',
    `Cannot reach the scheduler at ${url.origin}: ${reason}.\nStart one with "paceline serve" or "paceline dev", or give its address with --url or PACELINE_URL.`,
    EXIT.unreachable,
  );
}

export function notPaceline(url: URL, answer: string, exitCode: number = EXIT.refused): CommandError {
  const message = `${url.origin} answered with ${answer}. Check that --url or PACELINE_URL names a Paceline scheduler.`;
  return new CommandError('bad-answer', message, exitCode);
}

export async function refusal(url: URL, response: IncomingMessage): Promise<CommandError> {
  const { statusCode = 0 } = response;
  const exitCode = PASSING_STATUSES.has(statusCode) ? EXIT.unreachable : EXIT.refused;
  const problem = await text(response)
    .then((body) => JSON.parse(body) as Problem | null)
    .catch(() => undefined);
  if (typeof problem?.code !== 'string') return notPaceline(url, `status ${statusCode}`, exitCode);

  const lines = [problem.detail ?? problem.title ?? problem.code];
  lines.push(...(problem.problems ?? []).map(({ message }) => `  ${message}`));
  if (statusCode === 401) lines.push(TOKEN_HINT);
  return new CommandError(problem.code, lines.join('\n'), exitCode);
}
