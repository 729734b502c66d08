import type { Dispatcher } from 'undici';
import { MesosError } from '../errors.js';
import { lateAnswer, MAX_ERROR_BODY_BYTES, networkFailure, type Answer } from './failures.js';
import { firstValue } from './http.js';
import { Watchdog } from './watchdog.js';

export interface Post {
  readonly url: URL;
  readonly headers: string[];
  readonly body: Uint8Array;
  /** From writing the request to the end of its answer, however steadily that arrives. */
  readonly deadlineMs: number;
  /** A 200 with a larger body fails. Of any other answer only the start is read. */
  readonly maxBodyBytes: number;
}

/** Sends one POST, once, and resolves with whatever is answered. Rejects with a MesosError. */
export function post(dispatcher: Dispatcher, request: Post): Promise<Answer> {
  const { url, headers, body, deadlineMs, maxBodyBytes } = request;
  return new Promise((resolve, reject) => {
    const received = new GrowingBuffer();
    let deadline: Watchdog | undefined;
    let wasSent = false;
    let status = 0;
    let location: string | undefined;
    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname, method: 'POST', headers, body, idempotent: false },
      {
        onRequestStart(controller) {
          deadline?.stop();
          wasSent = true;
          deadline = new Watchdog(deadlineMs, () => controller.abort(lateAnswer(url)));
        },
        onResponseStart(_controller, statusCode, responseHeaders) {
          status = statusCode;
          location = firstValue(responseHeaders.location);
        },
        onResponseData(controller, chunk) {
          if (status === 200 && received.length + chunk.length > maxBodyBytes) {
            controller.abort(oversizedAnswer(url, maxBodyBytes));
            return;
          }
          received.append(chunk);
          if (status === 200 || received.length <= MAX_ERROR_BODY_BYTES) return;
          resolve({ status, location, body: received.bytes });
          controller.abort(oversizedAnswer(url, MAX_ERROR_BODY_BYTES));
        },
        onResponseEnd() {
          deadline?.stop();
          resolve({ status, location, body: received.bytes });
        },
        onResponseError(_controller, error) {
          deadline?.stop();
          reject(networkFailure(url, error, wasSent));
        },
      },
    );
  });
}

function oversizedAnswer(url: URL, maxBytes: number): MesosError {
  const message = `The answer of ${url.origin} is larger than ${maxBytes} bytes. Check that this is the address of Mesos.`;
  return new MesosError('protocol', message, { mayHaveLanded: true });
}

/** A list of chunks would cost far more memory than its bytes when the chunks are tiny. */
class GrowingBuffer {
  length = 0;
  #room: Buffer | undefined;

  get bytes(): Buffer {
    return this.#room?.subarray(0, this.length) ?? Buffer.alloc(0);
  }

  append(chunk: Buffer): void {
    const needed = this.length + chunk.length;
    if (!this.#room || needed > this.#room.length) {
      const larger = Buffer.allocUnsafe(2 ** Math.ceil(Math.log2(needed)));
      this.#room?.copy(larger, 0, 0, this.length);
      this.#room = larger;
    }
    this.length += chunk.copy(this.#room, this.length);
  }
}
