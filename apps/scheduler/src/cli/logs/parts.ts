// Reads one task's output, part after part.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '@paceline/api';

export interface ReadOptions {
  readonly follow?: boolean;
  readonly stderr?: boolean;
  readonly previous?: boolean;
  readonly sidecar?: string;
  readonly tailBytes?: number;
}

export type LogPart = Answer<'readLog'>;
type Stream = 'stdout' | 'stderr';

export const FOLLOW_POLL_MS = 500;

/** The query for the first part, apart from whose it is. */
export function firstPartQuery({ stderr, previous, sidecar, tailBytes = 0 }: ReadOptions): {
  stream: Stream;
  previous: boolean | undefined;
  sidecar: string | undefined;
  offset: number;
} {
  return { stream: stderr ? 'stderr' : 'stdout', previous, sidecar, offset: -tailBytes };
}

/** Gives `first` and what follows it, and leaves out the parts that are empty. */
export async function* partsFrom(
  first: LogPart,
  options: ReadOptions,
  read: (query: { stream: Stream; taskId: string; offset: number }) => Promise<LogPart>,
): AsyncGenerator<{ offset: number; bytes: Buffer }> {
  const { follow, tailBytes } = options;
  const { stream } = firstPartQuery(options);
  let part = tailBytes === 0 ? { ...first, offset: first.size, data: '' } : first;
  // Without --follow, a task that writes faster than we read must not keep us here.
  const endOffset = follow ? Infinity : part.size;
  while (true) {
    const bytes = Buffer.from(part.data, 'base64');
    if (bytes.length > 0) yield { offset: part.offset, bytes };
    const offset = part.offset + bytes.length;
    if (offset >= endOffset) return;
    if (bytes.length === 0 || offset >= part.size) {
      if (!follow || part.ended) return;
      await sleep(FOLLOW_POLL_MS);
    }
    // By id from here on, since the instance may get another task. A file that shrank was rotated.
    part = await read({ stream, taskId: part.taskId, offset: offset > part.size ? 0 : offset });
  }
}
