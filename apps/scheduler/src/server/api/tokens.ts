import type { Access } from '@paceline/api';
import { createHash, timingSafeEqual } from 'node:crypto';
import { UserError } from '../../common/errors.js';
import { ENTRY_FORMS, parseTokenEntry, tokenLines } from '../../common/token-text.js';

const MIN_TOKEN_LENGTH = 16;

export interface Caller {
  readonly name: string;
  readonly access: Access;
  /** Only a team has them. Each covers the pools below it. */
  readonly pools?: readonly string[] | undefined;
}

export interface Token extends Caller {
  /** Digests have one length, so comparing them says nothing of the token's. */
  readonly digest: Buffer;
}

/** Reads `NAME:ACCESS:TOKEN` entries, parted by line ends or commas. Its errors quote nothing, which may be a secret. */
export function parseTokens(text: string, source: string): Token[] {
  const tokens: Token[] = [];
  for (const line of tokenLines(text, source)) {
    if (/:\s*team\s*=[^:]*,[^:]*:[^:,]*(,|$)/i.test(line.text))
      throw new UserError(`${line.place}: put + between a team's pools, since a comma starts another entry.`);
    for (const entry of line.text.split(',').filter((part) => part.trim() !== '')) {
      const token = parseEntry(entry, line.place);
      if (tokens.some(({ digest }) => digest.equals(token.digest))) {
        throw new UserError(`${line.place}: this token is listed twice. Give each caller its own.`);
      }
      tokens.push(token);
    }
  }
  if (tokens.length === 0) throw new UserError(`${source} holds no token. Write ${ENTRY_FORMS}.`);
  return tokens;
}

function parseEntry(entry: string, place: string): Token {
  const { secret, ...caller } = parseTokenEntry(entry, place);
  if (secret.length < MIN_TOKEN_LENGTH) {
    throw new UserError(`${place}: a token needs ${MIN_TOKEN_LENGTH} characters or more. Try: openssl rand -hex 24`);
  }
  return tokenOf(caller, secret);
}

/** As the second part of the caller's entry. */
export function accessText({ access, pools }: Caller): string {
  return pools ? `${access}=${pools.join('+')}` : access;
}

export function tokenOf(caller: Caller, secret: string): Token {
  return { ...caller, digest: digestOf(secret) };
}

/** Takes the same time whichever token matches, and however nearly. */
export function identify(tokens: readonly Token[], authorization: string | undefined): Caller | undefined {
  const digest = digestOf(/^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1] ?? '');
  let caller: Caller | undefined;
  for (const token of tokens) {
    if (timingSafeEqual(token.digest, digest)) caller = token;
  }
  return caller;
}

function digestOf(secret: string): Buffer {
  return createHash('sha256').update(secret).digest();
}
