const NEWLINE = 0x0a;
const ZERO = 0x30;
const MAX_HEADER_DIGITS = 20;
const DEFAULT_MAX_RECORD_BYTES = 256 * 1024 * 1024;

export type RecordIoErrorCode = 'bad-record-header' | 'record-too-large' | 'record-cut-off';

export class RecordIoError extends Error {
  override readonly name = 'RecordIoError';
  readonly code: RecordIoErrorCode;

  constructor(code: RecordIoErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function encodeRecord(record: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`${record.length}\n`), record]);
}

/** Splits a stream, cut at any byte, into records: a decimal length, a newline, and that many bytes. */
export class RecordIoDecoder {
  readonly #maxRecordBytes: number;
  #headerDigits = 0;
  #recordBytes = 0;
  /** A record that spans chunks, copied in as it arrives; undefined while a header is being read. */
  #partial: Buffer | undefined;
  #missingBytes = 0;

  constructor({ maxRecordBytes = DEFAULT_MAX_RECORD_BYTES }: { maxRecordBytes?: number } = {}) {
    this.#maxRecordBytes = maxRecordBytes;
  }

  /** Calls back with each record that the chunk completes. A record may be a view into the chunk. */
  push(chunk: Buffer, onRecord: (record: Buffer) => void): void {
    this.pushSpans(chunk, (bytes, start, end) => onRecord(bytes.subarray(start, end)));
  }

  /** The same, without making a view of each record. */
  pushSpans(chunk: Buffer, onRecord: (bytes: Buffer, start: number, end: number) => void): void {
    let at = 0;
    while (at < chunk.length) {
      if (this.#partial) {
        const record = this.#partial;
        const copied = chunk.copy(record, record.length - this.#missingBytes, at);
        at += copied;
        this.#missingBytes -= copied;
        if (this.#missingBytes > 0) return;
        this.#partial = undefined;
        onRecord(record, 0, record.length);
        continue;
      }
      const length = this.#readHeaderByte(chunk[at++] as number);
      if (length === undefined) continue;
      if (at + length <= chunk.length) {
        onRecord(chunk, at, (at += length));
      } else {
        this.#partial = Buffer.allocUnsafe(length);
        this.#missingBytes = length;
      }
    }
  }

  /** Throws if the stream ended inside a record. */
  end(): void {
    if (this.#partial || this.#headerDigits > 0) {
      throw new RecordIoError('record-cut-off', 'The stream ended inside a record.');
    }
  }

  /** Returns the record's length once its header is complete. */
  #readHeaderByte(byte: number): number | undefined {
    if (byte === NEWLINE && this.#headerDigits > 0) {
      const length = this.#recordBytes;
      this.#headerDigits = this.#recordBytes = 0;
      return length;
    }
    const digit = byte - ZERO;
    if (digit < 0 || digit > 9 || ++this.#headerDigits > MAX_HEADER_DIGITS) {
      throw new RecordIoError('bad-record-header', 'The stream is not RecordIO: a record must start with its length.');
    }
    this.#recordBytes = this.#recordBytes * 10 + digit;
    if (this.#recordBytes > this.#maxRecordBytes) {
      throw new RecordIoError('record-too-large', `A record exceeds the limit of ${this.#maxRecordBytes} bytes.`);
    }
    return undefined;
  }
}
