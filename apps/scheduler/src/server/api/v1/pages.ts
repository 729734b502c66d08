// Sends a page of a list. One can hold tens of megabytes, so it is encoded in parts, as its reader takes them.
import type { Page } from '@paceline/api';
import type { FastifyReply } from 'fastify';
import { Readable } from 'node:stream';
import type { Turns } from '../turns.js';

export const JSON_TYPE = 'application/json; charset=utf-8';
const PART_LENGTH = 256 * 1024;

export async function sendPage(reply: FastifyReply, turns: Turns, { items, ...rest }: Page<unknown>): Promise<unknown> {
  let encoded = 0;
  const encodePart = (): string => {
    let text = encoded === 0 ? '{"items":[' : '';
    for (; encoded < items.length && text.length < PART_LENGTH; encoded++) {
      text += (encoded === 0 ? '' : ',') + JSON.stringify(items[encoded]);
    }
    return encoded < items.length ? text : text + JSON.stringify({ items: [], ...rest }).slice('{"items":['.length);
  };
  async function* partsFrom(first: string): AsyncGenerator<string> {
    yield first;
    while (encoded < items.length) yield await turns.run(reply.request, encodePart);
  }

  const first = await turns.run(reply.request, encodePart);
  const body = encoded === items.length ? first : Readable.from(partsFrom(first), { objectMode: false });
  return reply.type(JSON_TYPE).send(body);
}
