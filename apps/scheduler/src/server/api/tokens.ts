import type { Access } from '@paceline/api';
import { createHash, timingSafeEqual } from 'node:crypto';
import { UserError } from '../../common/errors.js';

const MIN_TOKEN_LENGTH = 16;

export interface Caller {
  readonly name: string;
  readonly access: Access;
}

export interface Token extends Caller {
  /** Digests have one length, so comparing them says nothing of the token's. */
  readonly digest: Buffer;
}

/** Reads `NAME:ACCESS:TOKEN` entries, parted by line ends or commas. Its errors quote nothing, which may be a secret. */
export function parseTokens(text: string, source: string): Token[] {
  const tokens: Token[] = [];
  for (const [index, line] of text.split(/\r\n|\r|\n/).entries()) {
    const entries = line.replace(/(^|\s)#.*/, '').split(',');
    for (const entry of entries.filter((part) => part.trim() !== '')) {
      const token = parseEntry(entry, `${source}, line ${index + 1}`);
      if (tokens.some(({ digest }) => digest.equals(token.digest))) {
        throw new UserError(`${source}, line ${index + 1}: this token is listed twice. Give each caller its own.`);
      }
      tokens.push(token);
    }
  }
  if (tokens.length === 0) throw new UserError(`${source} holds no token. Write NAME:admin:TOKEN or NAME:read:TOKEN.`);
  return tokens;
}

function parseEntry(entry: string, place: string): Token {
  const [, name, access, secret] = /^([\w.@-]{1,64}) *: *(admin|read) *: *([!-~]+)$/i.exec(entry.trim()) ?? [];
  if (name === undefined || access === undefined || secret === undefined) {
    throw new UserError(`${place}: write NAME:admin:TOKEN or NAME:read:TOKEN, in ASCII and without spaces.`);
  }
  if (secret.length < MIN_TOKEN_LENGTH) {
    throw new UserError(`${place}: a token needs ${MIN_TOKEN_LENGTH} characters or more. Try: openssl rand -hex 24`);
  }
  return tokenOf({ name, access: access.toLowerCase() as Access }, secret);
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
