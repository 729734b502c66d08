// The endpoints document as bytes. Only the services that have changed are encoded again.
import type { ServiceEndpoints } from '@paceline/api';

/** The JSON in parts, which documents and their readers share. An unchanged document is the same object. */
export interface EndpointsDocument {
  readonly parts: readonly Buffer[];
  readonly bytes: number;
}

interface EncodedService {
  readonly service: ServiceEndpoints;
  readonly json: Buffer;
}

/** Smaller services are copied together, which costs less than a write for each. */
const OWN_PART_BYTES = 16 * 1024;
const [START, COMMA, END] = [Buffer.from('{"services":['), Buffer.from(','), Buffer.from(']}')];

export class EndpointsEncoder {
  #services = new Map<string, EncodedService>();
  #document = documentOf([]);

  /** Relies on the planner, which gives the same object for a service until that service changes. */
  encode(services: readonly ServiceEndpoints[]): EndpointsDocument {
    const before = this.#services;
    const after = new Map<string, EncodedService>();
    let hasChanged = services.length !== before.size;
    for (const service of services) {
      const known = before.get(service.job);
      const encoded = known?.service === service ? known : encodeService(service, known);
      hasChanged ||= encoded.json !== known?.json;
      after.set(service.job, encoded);
    }
    this.#services = after;
    if (hasChanged) this.#document = documentOf(Array.from(after.values(), ({ json }) => json));
    return this.#document;
  }
}

/** A change may have been undone since, and then nobody needs to hear of it. */
function encodeService(service: ServiceEndpoints, known: EncodedService | undefined): EncodedService {
  const json = Buffer.from(JSON.stringify(service));
  return { service, json: known?.json.equals(json) ? known.json : json };
}

function documentOf(services: readonly Buffer[]): EndpointsDocument {
  const parts: Buffer[] = [];
  const small: Buffer[] = [START];
  for (const [at, json] of services.entries()) {
    if (at > 0) small.push(COMMA);
    if (json.length < OWN_PART_BYTES) small.push(json);
    else parts.push(Buffer.concat(small.splice(0)), json);
  }
  parts.push(Buffer.concat([...small, END]));
  return { parts, bytes: parts.reduce((sum, part) => sum + part.length, 0) };
}
