// Sends a page of a list. One can hold tens of megabytes, so it is encoded in parts, as its reader takes them.
import type { FastifyReply } from 'fastify';
import { Readable } from 'node:stream';
import type { Turns } from './turns.js';

export const JSON_TYPE = 'application/json; charset=utf-8';
const PART_LENGTH = 256 * 1024;

interface Page<Item> {
  readonly items: readonly Item[];
  readonly total?: number;
  readonly next: string | undefined;
}

/** `show` makes what is sent of an item, when that item's part is encoded. */
export async function sendPage<Item>(
  reply: FastifyReply,
  turns: Turns,
  { items, ...rest }: Page<Item>,
  show: (item: Item) => unknown = (item) => item,
): Promise<never> {
  let encoded = 0;
  const encodePart = (): string => {
    let text = encoded === 0 ? '{"items":[' : '';
    for (; encoded < items.length && text.length < PART_LENGTH; encoded++) {
      text += (encoded === 0 ? '' : ',') + JSON.stringify(show(items[encoded] as Item));
    }
    return encoded < items.length ? text : text + JSON.stringify({ items: [], ...rest }).slice('{"items":['.length);
  };
  async function* partsFrom(first: string): AsyncGenerator<string> {
    yield first;
    while (encoded < items.length) yield await turns.run(reply.request, encodePart);
  }

  const first = await turns.run(reply.request, encodePart);
  const body = encoded === items.length ? first : Readable.from(partsFrom(first), { objectMode: false });
  return reply.type(JSON_TYPE).send(body) as never;
}
