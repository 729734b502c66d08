// The list of a large cluster's agents takes a tenth of a second to decode, so that is done in parts.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { DELIMITED, FieldReader, tagOf } from './field-reader.js';
import { v1 } from './messages.js';

const { Response } = v1.master;
const GET_AGENTS = tagOf(10, DELIMITED);
const AGENTS_PER_TURN = 200;

/** Reads an answer of the master's operator API. */
export async function decodeResponse(bytes: Buffer): Promise<v1.master.Response> {
  const field = new FieldReader(bytes, 0, bytes.length);
  for (let start = 0; field.next(); start = field.end) {
    if (field.tag !== GET_AGENTS) continue;
    const response = Response.decode(Buffer.concat([bytes.subarray(0, start), bytes.subarray(field.end)]));
    response.get_agents = await decodeAgents(field.contents());
    return response;
  }
  return Response.decode(bytes);
}

/** Any run of a message's fields is a message too. */
async function decodeAgents(bytes: Buffer): Promise<v1.master.Response.GetAgents> {
  const parts: v1.master.Response.GetAgents[] = [];
  const field = new FieldReader(bytes, 0, bytes.length);
  while (field.end < bytes.length) {
    const start = field.end;
    for (let count = 0; count < AGENTS_PER_TURN && field.next();) count++;
    if (start > 0) await nextTurn();
    parts.push(Response.GetAgents.decode(bytes.subarray(start, field.end)));
  }
  return new Response.GetAgents({
    agents: parts.flatMap(({ agents }) => agents),
    recovered_agents: parts.flatMap(({ recovered_agents }) => recovered_agents),
  });
}
