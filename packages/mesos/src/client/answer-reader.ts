import { HTTPParser } from 'http-parser-js';
import { MAX_ERROR_BODY_BYTES, type Answer } from './failures.js';

const BLANK_LINE = '\r\n\r\n';
/** Far above a real head and the part of a body that is read. It also bounds the parser's slow patterns. */
const MAX_ANSWER_BYTES = 16 * 1024;
const MAX_PIECE_BYTES = 2048;
const NO_BODY = Buffer.alloc(0);

export interface PipelinedAnswer extends Answer {
  /** The connection is of no use after it. */
  readonly isLast: boolean;
}

const ACCEPTED: PipelinedAnswer = { status: 202, location: undefined, body: NO_BODY, isLast: false };

/**
 * Reads the answers on one connection. A master's 202s differ only in their date, so one that has the same text as
 * the last is not parsed again. The parser takes any length on trust and buffers without limit, so both are checked here.
 */
export class AnswerReader {
  readonly #parser = new HTTPParser(HTTPParser.RESPONSE);
  #answers: PipelinedAnswer[] = [];
  #unfinished: PipelinedAnswer | undefined;
  #isBetweenAnswers = true;
  #acceptedText: string | undefined;
  /** Parsed since the last answer ended. */
  #unfinishedBytes = 0;

  constructor() {
    this.#parser.onHeadersComplete = ({ statusCode, headers, shouldKeepAlive }) => {
      const valueOf = (wanted: string): string | undefined =>
        headers.find((_, at) => at % 2 === 1 && headers[at - 1]?.toLowerCase() === wanted);
      if (!/^\d{1,15}$/.test(valueOf('content-length') ?? '0')) throw new Error('a Content-Length is not a length');
      this.#unfinished = { status: statusCode, location: valueOf('location'), body: NO_BODY, isLast: !shouldKeepAlive };
    };
    this.#parser.onBody = (part, _start, length) => {
      if (!(length > 0)) throw new Error("a chunk's size is not a length");
      const answer = this.#unfinished;
      if (answer) this.#unfinished = { ...answer, body: Buffer.concat([answer.body, part]) };
    };
    this.#parser.onMessageComplete = () => {
      if (this.#unfinished && this.#unfinished.status >= 200) {
        this.#answers.push(this.#unfinished);
        this.#unfinishedBytes = 0;
      }
      this.#unfinished = undefined;
    };
  }

  /** The answers that end in this chunk. Throws on what is not HTTP. */
  read(chunk: Buffer): PipelinedAnswer[] {
    const text = chunk.toString('latin1');
    this.#answers = [];
    for (let start = 0, end; start < text.length; start = end) {
      const blankAt = text.indexOf(BLANK_LINE, start);
      end = Math.min(blankAt < 0 ? text.length : blankAt + BLANK_LINE.length, start + MAX_PIECE_BYTES);
      const piece = text.slice(start, end);
      if (this.#isBetweenAnswers && piece === this.#acceptedText) {
        const count = countRepeats(chunk, start, piece.length);
        for (let left = count; left > 0; left--) this.#answers.push(ACCEPTED);
        end = start + count * piece.length;
        continue;
      }
      this.#parse(chunk.subarray(start, end), piece);
      const cutShort = (this.#unfinished?.body.length ?? 0) > MAX_ERROR_BODY_BYTES ? this.end() : undefined;
      if (cutShort) return [...this.#answers, cutShort];
    }
    return this.#answers;
  }

  /** The answer whose body has not ended, if any. A body without a length ends only with its connection. */
  end(): PipelinedAnswer | undefined {
    return this.#unfinished && this.#unfinished.status >= 200 ? { ...this.#unfinished, isLast: true } : undefined;
  }

  #parse(bytes: Buffer, text: string): void {
    const wasBetweenAnswers = this.#isBetweenAnswers;
    const countBefore = this.#answers.length;
    this.#unfinishedBytes += bytes.length;
    if (this.#unfinishedBytes > MAX_ANSWER_BYTES) throw new Error(`it is longer than ${MAX_ANSWER_BYTES} bytes`);
    const result = this.#parser.execute(bytes);
    if (result instanceof Error) throw result;
    this.#isBetweenAnswers = !this.#unfinished && text.endsWith(BLANK_LINE);
    const [answer, another] = this.#answers.slice(countBefore);
    const isOneWholeAnswer = wasBetweenAnswers && this.#isBetweenAnswers && !another;
    if (isOneWholeAnswer && answer?.status === 202 && !answer.isLast) this.#acceptedText = text;
  }
}

/** How many whole copies of the piece at `start` fill the rest of the chunk, or 1 if the rest holds anything else. */
function countRepeats(chunk: Buffer, start: number, pieceBytes: number): number {
  const count = Math.floor((chunk.length - start) / pieceBytes);
  const end = start + count * pieceBytes;
  // Bytes that equal themselves moved on by one piece are that piece over and over.
  return chunk.compare(chunk, start, end - pieceBytes, start + pieceBytes, end) === 0 ? count : 1;
}
