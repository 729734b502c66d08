// Saves a file of a sandbox. The page fetches it, since a link could carry the token only in its URL.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { downloads } from '../../../data/api.js';
import { fileSize } from './file-size.js';

interface SandboxFile {
  readonly job: string;
  readonly taskId: string;
  readonly path: string;
}

/** The browser has long begun to save the file by then. */
const URL_LIFE_MS = 60_000;

export function Download({ saveAs, label, ...file }: SandboxFile & { saveAs: string; label?: string }): VNode {
  const [receivedBytes, setReceivedBytes] = useState<number>();
  const [problem, setProblem] = useState<string>();
  const underWay = useRef<AbortController | undefined>(undefined);

  async function download(): Promise<void> {
    const { signal } = (underWay.current = new AbortController());
    setProblem(undefined);
    setReceivedBytes(0);
    try {
      save(await fetchWhole(file, signal, setReceivedBytes), saveAs);
    } catch (error) {
      if (!signal.aborted) setProblem(`Nothing was saved. ${(error as Error).message}`);
    }
    setReceivedBytes(undefined);
  }

  return (
    <span class="download">
      {problem !== undefined && <span role="alert">{problem}</span>}
      {receivedBytes === undefined ? (
        <button aria-label={label} onClick={() => void download()}>
          Download
        </button>
      ) : (
        <button onClick={() => underWay.current?.abort()}>Cancel, at {fileSize(receivedBytes)}</button>
      )}
    </span>
  );
}

/** After a broken connection it goes on where it was, as long as each attempt gets further. */
async function fetchWhole(
  { job, taskId, path }: SandboxFile,
  signal: AbortSignal,
  onProgress: (bytes: number) => void,
): Promise<Blob> {
  // Blobs, since a browser can move those out of memory.
  const parts: Blob[] = [];
  for (let offset = 0; ;) {
    const startedAt = offset;
    try {
      const { body } = await downloads.open('downloadFile', { name: job, query: { taskId, path, offset }, signal });
      const reader = body?.getReader();
      for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
        parts.push(new Blob([part.value]));
        onProgress((offset += part.value.length));
      }
      return new Blob(parts, { type: 'application/octet-stream' });
    } catch (error) {
      if (offset === startedAt || signal.aborted) throw error;
    }
  }
}

function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}
