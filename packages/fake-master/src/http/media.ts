export const PROTOBUF_TYPE = 'application/x-protobuf';
export const JSON_TYPE = 'application/json';
export type MediaType = typeof PROTOBUF_TYPE | typeof JSON_TYPE;

/** JSON is tried first, so only a client that rules it out gets protobuf. */
export function answerType(accept: string | undefined): MediaType | undefined {
  const types = [JSON_TYPE, PROTOBUF_TYPE] as const;
  return types.find((type) => accept === undefined || allows(accept, [type, 'application/*', '*/*']));
}

export function allowsGzip(acceptEncoding: string | undefined): boolean {
  return acceptEncoding !== undefined && allows(acceptEncoding, ['gzip', '*']);
}

/** The most specific candidate that the header lists decides. */
function allows(header: string, candidates: readonly string[]): boolean {
  const entries = header.replace(/\s/g, '').toLowerCase().split(',');
  for (const candidate of candidates) {
    const entry = entries.find((each) => each.split(';')[0] === candidate);
    if (entry !== undefined) return Number(/;q=([^;]*)/.exec(entry)?.[1] ?? 1) > 0;
  }
  return false;
}
