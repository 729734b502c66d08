// The list of a large cluster's agents takes a tenth of a second to decode, so that is done in parts.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FieldReader } from './field-reader.js';
import { tags, v1 } from './messages.js';

const { Response } = v1.master;
const AGENTS_PER_TURN = 200;

/** Reads an answer of the master's operator API. */
export async function decodeResponse(bytes: Buffer): Promise<v1.master.Response> {
  const field = new FieldReader(bytes);
  if (!field.find(tags.master.Response.get_agents)) return Response.decode(bytes);
  const response = Response.decode(Buffer.concat([bytes.subarray(0, field.tagStart), bytes.subarray(field.end)]));
  response.get_agents = await decodeAgents(field.contents());
  return response;
}

/** Consecutive fields of a protobuf message form a valid message themselves, so a long one can be decoded in parts. */
async function decodeAgents(bytes: Buffer): Promise<v1.master.Response.GetAgents> {
  const parts: v1.master.Response.GetAgents[] = [];
  const field = new FieldReader(bytes);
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
