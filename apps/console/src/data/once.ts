import type { ApiError } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';
import { repeat, type Polled } from './poll.js';

/** For a question whose answer changes only when `key` does. It is asked once `key` has been still for `delayMs`. */
export function useOnce<Body>(key: string, ask: (signal: AbortSignal) => Promise<Body>, delayMs = 0): Polled<Body> {
  const [latest, setLatest] = useState<Polled<Body> & { readonly key?: string }>({});
  useEffect(() => {
    let stop: (() => void) | undefined;
    async function step(signal: AbortSignal): Promise<void> {
      const next: Polled<Body> = await ask(signal).then(
        (data) => ({ data }),
        (error: unknown) => ({ error: error as ApiError }),
      );
      if (signal.aborted) return;
      setLatest({ ...next, key });
      if (!next.error?.mayPass) stop?.();
    }
    const timer = setTimeout(() => (stop = repeat(step)), delayMs);
    return () => {
      clearTimeout(timer);
      stop?.();
    };
  }, [key]);
  return latest.key === key ? latest : {};
}
