// Keeps what is on the screen current. Polling costs the same however busy the cluster is; the event stream does not.
import type { Answer, ApiError, ApiRequest, RouteName } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';
import { api } from './api.js';

export interface Polled<Body> {
  /** The latest answer, which stays while later requests fail. */
  readonly data?: Body | undefined;
  readonly error?: ApiError | undefined;
}

const POLL_MS = 1000;
const MAX_REST_MS = 30_000;
const refreshes = new EventTarget();

/** Has every poll ask again at once. */
export function refresh(): void {
  refreshes.dispatchEvent(new Event('refresh'));
}

/**
 * Runs `step` about once a second while the page can be seen, never twice at once. After each, it rests `restFactor`
 * times as long as the step took, unless the user acts. Returns how to stop.
 */
export function repeat(step: (signal: AbortSignal) => Promise<void>, restFactor = 0): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  let isBusy = false;
  let restsUntilMs = 0;
  const run = (): void => {
    if (isBusy || document.hidden) return;
    isBusy = true;
    const startMs = performance.now();
    void step(signal).finally(() => {
      const endMs = performance.now();
      restsUntilMs = endMs + Math.min(MAX_REST_MS, (endMs - startMs) * restFactor);
      isBusy = false;
    });
  };
  const timer = setInterval(() => {
    if (performance.now() >= restsUntilMs) run();
  }, POLL_MS);
  refreshes.addEventListener('refresh', run, { signal });
  document.addEventListener('visibilitychange', run, { signal });
  run();
  return () => {
    clearInterval(timer);
    stopping.abort();
  };
}

/** When the request changes, the old answer stays until the new one arrives, so that a table does not flicker. */
export function usePoll<Name extends RouteName>(
  route: Name,
  request: ApiRequest<Name>,
  restFactor = 0,
): Polled<Answer<Name>> {
  const key = JSON.stringify([route, request]);
  const [polled, setPolled] = useState<Polled<Answer<Name>> & { readonly key?: string }>({});
  useEffect(
    () =>
      repeat(async (signal) => {
        try {
          const data = await api.call(route, { ...request, signal });
          if (!signal.aborted) setPolled({ key, data });
        } catch (error) {
          if (signal.aborted) return;
          setPolled((old) => ({ key, data: old.key === key ? old.data : undefined, error: error as ApiError }));
        }
      }, restFactor),
    [key, restFactor],
  );
  return polled;
}
