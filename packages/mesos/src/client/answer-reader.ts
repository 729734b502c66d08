import { HTTPParser } from 'http-parser-js';
import { MAX_ERROR_BODY_BYTES, type Answer } from './failures.js';

const BLANK_LINE = '\r\n\r\n';
const NO_BODY = Buffer.alloc(0);

export interface PipelinedAnswer extends Answer {
  /** The server closes the connection after it. */
  readonly isLast: boolean;
}

const ACCEPTED: PipelinedAnswer = { status: 202, location: undefined, body: NO_BODY, isLast: false };

/**
 * Reads the answers on one connection. A master's 202s differ only in their date, so one that has the same text as
 * the last is not parsed again.
 */
export class AnswerReader {
  readonly #parser = new HTTPParser(HTTPParser.RESPONSE);
  #answers: PipelinedAnswer[] = [];
  #unfinished: PipelinedAnswer | undefined;
  #isBetweenAnswers = true;
  #acceptedText: string | undefined;

  constructor() {
    this.#parser.onHeadersComplete = ({ statusCode, headers, shouldKeepAlive }) => {
      const at = headers.findIndex((name, index) => index % 2 === 0 && name.toLowerCase() === 'location');
      const location = at < 0 ? undefined : headers[at + 1];
      this.#unfinished = { status: statusCode, location, body: NO_BODY, isLast: !shouldKeepAlive };
    };
    this.#parser.onBody = (part) => {
      const answer = this.#unfinished;
      if (!answer || answer.body.length >= MAX_ERROR_BODY_BYTES) return;
      this.#unfinished = { ...answer, body: Buffer.concat([answer.body, part]) };
    };
    this.#parser.onMessageComplete = () => {
      if (this.#unfinished && this.#unfinished.status >= 200) this.#answers.push(this.#unfinished);
      this.#unfinished = undefined;
    };
  }

  /** The answers that end in this chunk. Throws on what is not HTTP. */
  read(chunk: Buffer): PipelinedAnswer[] {
    const text = chunk.toString('latin1');
    this.#answers = [];
    for (let start = 0, end; start < text.length; start = end) {
      const blankAt = text.indexOf(BLANK_LINE, start);
      end = blankAt < 0 ? text.length : blankAt + BLANK_LINE.length;
      const piece = text.slice(start, end);
      if (this.#isBetweenAnswers && piece === this.#acceptedText) this.#answers.push(ACCEPTED);
      else this.#parse(chunk.subarray(start, end), piece);
    }
    return this.#answers;
  }

  #parse(bytes: Buffer, text: string): void {
    const wasBetweenAnswers = this.#isBetweenAnswers;
    const countBefore = this.#answers.length;
    const result = this.#parser.execute(bytes);
    if (result instanceof Error) throw result;
    this.#isBetweenAnswers = !this.#unfinished && text.endsWith(BLANK_LINE);
    const [answer, another] = this.#answers.slice(countBefore);
    const isOneWholeAnswer = wasBetweenAnswers && this.#isBetweenAnswers && !another;
    if (isOneWholeAnswer && answer?.status === 202 && !answer.isLast) this.#acceptedText = text;
  }
}
