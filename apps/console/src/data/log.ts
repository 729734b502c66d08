import { MAX_LOG_BYTES, type ApiError, type ApiRequest } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';
import { api } from './api.js';
import { repeat } from './poll.js';

export interface Log {
  readonly text: string;
  readonly taskId?: string;
  readonly ended?: boolean;
  /** Earlier output is left out. */
  readonly isCut?: boolean;
  readonly error?: ApiError;
}

const KEPT_CHARACTERS = 256 * 1024;

/** The end of a task's output, as it grows. */
export function useLog(name: string, query: ApiRequest<'readLog'>['query']): Log {
  const [log, setLog] = useState<Log>({ text: '' });

  useEffect(() => {
    let shown: Log = { text: '' };
    let decoder = new TextDecoder();
    let next = { ...query, offset: -MAX_LOG_BYTES };
    let isAtTail = true;
    setLog(shown);

    const stop = repeat(async (signal) => {
      try {
        const { taskId, ended, size, offset, data } = await api.call('readLog', { name, query: next, signal });
        if (signal.aborted) return;
        const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
        if (isAtTail) decoder = new TextDecoder();
        const text = (isAtTail ? '' : shown.text) + decoder.decode(bytes, { stream: true });
        const isCut = (isAtTail ? offset > 0 : shown.isCut) === true || text.length > KEPT_CHARACTERS;
        setLog((shown = { text: text.slice(-KEPT_CHARACTERS), taskId, ended, isCut }));

        // A task that writes faster than we read, or whose file was rotated, is picked up again at its end.
        const end = offset + bytes.length;
        isAtTail = end > size || size - end > MAX_LOG_BYTES;
        next = { taskId, stream: query?.stream, offset: isAtTail ? -MAX_LOG_BYTES : end };
        if (ended && end === size) stop();
      } catch (error) {
        if (!signal.aborted) setLog({ ...shown, error: error as ApiError });
      }
    });
    return stop;
  }, [name, JSON.stringify(query)]);
  return log;
}
