import { ID_COMMENT } from '@paceline/api';
import type { ServerResponse } from 'node:http';
import { LIMITS } from '../limits.js';

/** JSON holds no line end, so the data is always one line. */
export function frame(name: string, data: unknown, id?: string): string {
  return `${id === undefined ? '' : `id: ${id}\n`}event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** Moves the point from which a client resumes, and is no event. */
export function idFrame(id: string): string {
  return `id: ${id}\n:${ID_COMMENT}${id}\n\n`;
}

/** As `frame`, for JSON that is encoded already. */
export function framedParts(name: string, json: readonly Uint8Array[]): Uint8Array[] {
  return [Buffer.from(`event: ${name}\ndata: `), ...json, Buffer.from('\n\n')];
}

/** One client of a server-sent event stream. Writing never waits for it. */
export class Reader {
  readonly #response: ServerResponse;
  readonly #onCutOff: () => void;

  constructor(response: ServerResponse, onCutOff: () => void) {
    this.#response = response;
    this.#onCutOff = onCutOff;
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
  }

  get isOpen(): boolean {
    return !this.#response.destroyed && !this.#response.writableEnded;
  }

  /** Takes bytes, so that many readers' backlogs can share them. */
  send(parts: readonly Uint8Array[]): void {
    const response = this.#response;
    if (!this.isOpen) return;
    if (response.writableLength <= LIMITS.streamBacklogBytes) {
      for (const part of parts) response.write(part);
      return;
    }
    response.destroy();
    this.#onCutOff();
  }

  /** Resolves once the client has taken what it was sent, or has left. */
  drained(): Promise<void> {
    const response = this.#response;
    if (!this.isOpen || !response.writableNeedDrain) return Promise.resolve();
    return new Promise((resolve) => {
      const done = (): void => {
        response.off('drain', done).off('close', done);
        resolve();
      };
      response.on('drain', done).on('close', done);
    });
  }

  onClose(listener: () => void): void {
    this.#response.once('close', listener);
  }

  end(): void {
    // A reader that has stalled would keep its place for ever.
    if (this.#response.writableNeedDrain) this.#response.destroy();
    else this.#response.end();
  }
}
