// Tokens as people write them, in the scheduler's file and in a client's. No message quotes one.
import { isPoolName, type Access } from '@paceline/api';
import { UserError } from './errors.js';
import { insideQuotes, linesOf } from './saved-text.js';

export interface TokenEntry {
  readonly name: string;
  readonly access: Access;
  /** Only a team has them. They are sorted, so that their order in the file makes no difference. */
  readonly pools?: readonly string[];
  readonly secret: string;
}

export const ENTRY_FORMS = 'NAME:admin:TOKEN, NAME:read:TOKEN or NAME:team=POOL+POOL:TOKEN';
const ENTRY_FORM = `write ${ENTRY_FORMS}`;
const TEAM = /^team\s*(?:=(.*))?$/is;
const COMMENT = /(^|\s)#.*/s;
/** As in a header or an environment file. */
const CLIENT_PREFIX = /^((authorization:\s*)?bearer\s+|(export\s+)?PACELINE_TOKEN\s*=\s*)/i;
/** Anybody who has seen the template could guess it. */
const PLACEHOLDER = /^(\$\{.*\}|\$\(.*\)|\{\{.*\}\}|<.*>)$/;

/** What each line holds besides its comment, if anything, with the place for a message. */
export function tokenLines(text: string, source: string): { text: string; place: string }[] {
  return linesOf(text, source).flatMap((line, index) => {
    const [content, place] = [line.replace(COMMENT, '').trim(), `${source}, line ${index + 1}`];
    if (content.startsWith('```')) throw new UserError(`${place}: this is a Markdown code fence. Remove it.`);
    if (/(^|\s)(\/\/|;)(\s|$)/.test(content)) throw new UserError(`${place}: start a comment with #.`);
    return content === '' ? [] : [{ text: content, place }];
  });
}

export function parseTokenEntry(text: string, place: string): TokenEntry {
  const [, name, access, secret] = /^([^:]*):([^:]*):(.*)$/s.exec(unquoted(text))?.map(unquoted) ?? [];
  if (name === undefined || access === undefined || secret === undefined) {
    throw new UserError(`${place}: ${ENTRY_FORM}, with two colons.`);
  }
  if (!/^[\w.@-]{1,64}$/.test(name)) {
    throw new UserError(`${place}: ${ENTRY_FORM}. A name has up to 64 ASCII letters, digits, and the signs . _ @ -.`);
  }
  const team = TEAM.exec(access);
  if (team) return { name, access: 'team', pools: poolsIn(team[1] ?? '', place), secret: checkedToken(secret, place) };
  if (!/^(admin|read)$/i.test(access)) {
    throw new UserError(`${place}: ${ENTRY_FORM}. The second part is neither admin nor read, nor team= with pools.`);
  }
  return { name, access: access.toLowerCase() as Access, secret: checkedToken(secret, place) };
}

function poolsIn(text: string, place: string): string[] {
  const pools = unquoted(text).split('+').map(unquoted);
  if (text.trim() === '') throw new UserError(`${place}: a team needs its pools. Write NAME:team=POOL+POOL:TOKEN.`);
  const at = pools.findIndex((pool) => !isPoolName(pool));
  if (at < 0) return [...new Set(pools)].sort();
  const remedy = 'Write names such as eng.ml, with + between. Each covers the pools below it, so it needs no *.';
  throw new UserError(`${place}: the team's pool number ${at + 1} is not the name of a pool. ${remedy}`);
}

/** The one token of a client's file or variable. It may also be a line from the scheduler's file. */
export function parseClientToken(text: string, source: string): string {
  // A token may start with #, so a file of one word holds no comment.
  const isOneWord = /^#[!-~]+$/.test(text.trim());
  const [line, second] = isOneWord ? [{ text: text.trim(), place: source }] : tokenLines(text, source);
  if (!line) throw new UserError(`${source} holds no token.`);
  const given = unquoted(unquoted(line.text).replace(CLIENT_PREFIX, ''));
  const isEntry = /^[^:]*:\s*(admin|read|team\s*=[^:]*)\s*:/i.test(given);
  if (second || (isEntry && given.includes(','))) {
    throw new UserError(`${(second ?? line).place}: there is more than one token. Keep only the one to send.`);
  }
  return isEntry ? parseTokenEntry(given, line.place).secret : checkedToken(given, line.place);
}

function unquoted(text: string): string {
  return (insideQuotes(text.trim()) ?? text).trim();
}

function checkedToken(token: string, place: string): string {
  const fault = faultOf(token);
  if (fault !== undefined) throw new UserError(`${place}: the token ${fault}`);
  return token;
}

function faultOf(token: string): string | undefined {
  if (token === '') return 'is missing.';
  if (PLACEHOLDER.test(token)) return 'is a placeholder that was not filled in. Write the token itself.';
  // As after `echo >>` on a file without a last line end.
  if (/:(admin|read|team=[^:]*):/i.test(token)) return 'runs into another entry. Give each its own line.';
  if (/\s/.test(token)) return 'has a space in it. Give one token on each line, and start a comment with " #".';
  return /[^!-~]/.test(token) ? 'has a character that is not ASCII. Copy it again from where it was made.' : undefined;
}
