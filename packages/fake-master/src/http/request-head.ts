import { spanOf, type Span } from '../wire/spans.js';

const MAX_CACHED_HEADS = 512;

export interface RequestHead {
  /** As sent, up to and with the empty line. */
  readonly bytes: Span;
  readonly method: string;
  readonly path: string;
  readonly query: string;
  readonly headers: ReadonlyMap<string, string>;
  readonly bodyBytes: number | 'chunked';
  readonly isLast: boolean;
  readonly expectsContinue: boolean;
}

/** A client's calls differ in little but their length, so each distinct head is parsed once. */
export class HeadParser {
  readonly #cache = new Map<string, RequestHead>();

  /** Nothing if it is not HTTP/1.x. */
  parse(text: string): RequestHead | undefined {
    const cached = this.#cache.get(text);
    if (cached) return cached;
    const head = parseHead(text);
    if (this.#cache.size >= MAX_CACHED_HEADS) this.#cache.clear();
    if (head) this.#cache.set(text, head);
    return head;
  }
}

function parseHead(text: string): RequestHead | undefined {
  const [requestLine = '', ...lines] = text.trim().split('\r\n');
  const [, method, path, query = '', minorVersion] =
    /^([A-Z]+) ([^\s?]+)(?:\?(\S*))? HTTP\/1\.([01])$/.exec(requestLine) ?? [];
  if (method === undefined || path === undefined) return undefined;
  const headers = new Map<string, string>();
  for (const line of lines) {
    const colon = line.indexOf(':');
    if (colon < 1) return undefined;
    // A copy, because comparing a slice of a longer text is slow, and every call's stream id is compared.
    const value = Buffer.from(line.slice(colon + 1).trim(), 'latin1').toString('latin1');
    headers.set(line.slice(0, colon).toLowerCase(), value);
  }
  const length = headers.get('content-length') ?? '0';
  if (!/^\d+$/.test(length)) return undefined;
  const has = (name: string, token: string): boolean => headers.get(name)?.toLowerCase().includes(token) ?? false;
  return {
    bytes: spanOf(Buffer.from(text, 'latin1')),
    method,
    path,
    query,
    headers,
    bodyBytes: has('transfer-encoding', 'chunked') ? 'chunked' : Number(length),
    isLast: has('connection', 'close') || minorVersion === '0',
    expectsContinue: has('expect', '100-continue'),
  };
}
