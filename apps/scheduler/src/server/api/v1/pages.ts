// Sends a list, or a page of one. One can hold tens of megabytes, so it is encoded in parts, as its reader takes them.
import type { Page } from '@paceline/api';
import type { FastifyReply } from 'fastify';
import { Readable } from 'node:stream';
import type { Turns } from '../turns.js';

export const JSON_TYPE = 'application/json; charset=utf-8';
const PART_LENGTH = 256 * 1024;

export function sendPage(reply: FastifyReply, turns: Turns, { items, ...rest }: Page<unknown>): Promise<FastifyReply> {
  const start = '{"items":[';
  return sendItems(reply, turns, items, start, JSON.stringify({ items: [], ...rest }).slice(start.length));
}

export function sendArray(reply: FastifyReply, turns: Turns, items: Iterable<unknown>): Promise<FastifyReply> {
  return sendItems(reply, turns, items, '[', ']');
}

async function sendItems(
  reply: FastifyReply,
  turns: Turns,
  items: Iterable<unknown>,
  start: string,
  end: string,
): Promise<FastifyReply> {
  const parts = partsOf(items, start, end);
  const nextPart = (): Promise<IteratorResult<string, string>> => turns.run(reply.request, () => parts.next());
  async function* partsFrom(first: IteratorResult<string, string>): AsyncGenerator<string> {
    let part = first;
    for (; !part.done; part = await nextPart()) yield part.value;
    yield part.value;
  }

  const first = await nextPart();
  return reply.type(JSON_TYPE).send(first.done ? first.value : Readable.from(partsFrom(first), { objectMode: false }));
}

/** Returns the last part, and yields those before it. */
function* partsOf(items: Iterable<unknown>, start: string, end: string): Generator<string, string> {
  let [text, comma] = [start, ''];
  for (const item of items) {
    if (text.length >= PART_LENGTH) {
      yield text;
      text = '';
    }
    text += comma + JSON.stringify(item);
    comma = ',';
  }
  return text + end;
}
