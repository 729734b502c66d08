import { useEffect, useState } from 'preact/hooks';
import { request, withQuery, type ApiError, type LogsBody, type Query } from './api.js';
import { repeat } from './poll.js';

export interface Log {
  readonly text: string;
  readonly taskId?: string;
  readonly ended?: boolean;
  /** Earlier output is left out. */
  readonly isCut?: boolean;
  readonly error?: ApiError;
}

const CHUNK_BYTES = 64 * 1024;
const KEPT_CHARACTERS = 256 * 1024;

/** The end of a task's output, as it grows. */
export function useLog(path: string, task: Query, stream: string): Log {
  const [log, setLog] = useState<Log>({ text: '' });
  const file = { stream, length: CHUNK_BYTES };
  const tail = withQuery(path, { ...task, ...file, offset: -CHUNK_BYTES });

  useEffect(() => {
    let shown: Log = { text: '' };
    let decoder = new TextDecoder();
    let next = tail;
    let isAtTail = true;
    setLog(shown);

    const stop = repeat(async (signal) => {
      try {
        const { taskId, ended, size, offset, data } = await request<LogsBody>('GET', next, { signal });
        if (signal.aborted) return;
        const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
        if (isAtTail) decoder = new TextDecoder();
        const text = (isAtTail ? '' : shown.text) + decoder.decode(bytes, { stream: true });
        const isCut = (isAtTail ? offset > 0 : shown.isCut) === true || text.length > KEPT_CHARACTERS;
        setLog((shown = { text: text.slice(-KEPT_CHARACTERS), taskId, ended, isCut }));

        // A task that writes faster than we read, or whose file was rotated, is picked up again at its end.
        const end = offset + bytes.length;
        isAtTail = end > size || size - end > CHUNK_BYTES;
        next = withQuery(path, { taskId, ...file, offset: isAtTail ? -CHUNK_BYTES : end });
        if (ended && end === size) stop();
      } catch (error) {
        if (!signal.aborted) setLog({ ...shown, error: error as ApiError });
      }
    });
    return stop;
  }, [tail]);
  return log;
}
