/** The heads of POSTs that differ only in the length of their body. Each is encoded once. */
export class RequestHeads {
  readonly #start: string;
  readonly #heads = new Map<number, Buffer>();

  /** `headers` has names and values in turn. */
  constructor(url: URL, headers: readonly string[]) {
    const lines = ['host', url.host, ...headers].map((text, at) => (at % 2 === 0 ? `${text}: ` : `${text}\r\n`));
    this.#start = `POST ${url.pathname} HTTP/1.1\r\n${lines.join('')}`;
  }

  forBody(bodyBytes: number): Buffer {
    let head = this.#heads.get(bodyBytes);
    if (!head) {
      head = Buffer.from(`${this.#start}content-length: ${bodyBytes}\r\n\r\n`, 'latin1');
      this.#heads.set(bodyBytes, head);
    }
    return head;
  }
}
