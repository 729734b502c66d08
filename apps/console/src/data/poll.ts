// Keeps what is on the screen current. Polling costs the same however busy the cluster is; the event stream does not.
import { ApiError, type Answer, type ApiRequest, type RouteName } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';
import { api } from './api.js';
import { useReportStale } from './stale.js';

export interface Polled<Body> {
  /** The latest answer to this very request. It stays while later tries fail. */
  readonly data?: Body | undefined;
  readonly answeredAtMs?: number | undefined;
  readonly error?: ApiError | undefined;
  /** The last try failed, or an answer is overdue. */
  readonly isStale?: boolean | undefined;
}

/** For a request that can make the server scan a huge list. One tab keeps it at that for about a tenth of the time. */
export const COSTLY = 9;

const POLL_MS = 1000;
const MAX_REST_MS = 5000;
const PATIENCE_MS = 2000;
const refreshes = new EventTarget();

/** Has every poll ask again at once. */
export function refresh(): void {
  refreshes.dispatchEvent(new Event('refresh'));
}

/**
 * Runs `step` about once a second while the page can be seen, never twice at once. After each, it rests `restFactor`
 * times as long as a step takes, unless the user acts. It calls `onLate` each second for as long as a step's end is
 * overdue. Returns how to stop.
 */
export function repeat(step: (signal: AbortSignal) => Promise<void>, restFactor = 0, onLate?: () => void): () => void {
  const stopping = new AbortController();
  const { signal } = stopping;
  let isBusy = false;
  let isAskedAgain = false;
  let lastTookMs = 0;
  let restsUntilMs = 0;
  // By the wall clock, since the other one stands still while a laptop sleeps.
  let dueAtMs = Date.now() + PATIENCE_MS;

  const run = (): void => {
    if (isBusy || document.hidden || signal.aborted) return;
    [isBusy, isAskedAgain] = [true, false];
    const startMs = performance.now();
    void step(signal).finally(() => {
      const tookMs = performance.now() - startMs;
      // One slow answer is a stall. Only two in a row show that the question is costly.
      const restMs = Math.min(MAX_REST_MS, Math.min(tookMs, lastTookMs) * restFactor);
      restsUntilMs = performance.now() + restMs;
      dueAtMs = Date.now() + restMs + POLL_MS + PATIENCE_MS;
      [isBusy, lastTookMs] = [false, tookMs];
      if (isAskedAgain) run();
    });
  };
  const checkLateness = (): void => {
    if (Date.now() >= dueAtMs) onLate?.();
  };
  const runNow = (): void => {
    checkLateness();
    // An answer that is on its way may be from before the change.
    isAskedAgain = true;
    run();
  };
  const timer = setInterval(() => {
    checkLateness();
    if (performance.now() >= restsUntilMs) run();
  }, POLL_MS);
  refreshes.addEventListener('refresh', runNow, { signal });
  document.addEventListener('visibilitychange', runNow, { signal });
  run();
  return () => {
    clearInterval(timer);
    stopping.abort();
  };
}

export function usePoll<Name extends RouteName>(
  route: Name,
  request: ApiRequest<Name>,
  restFactor = 0,
): Polled<Answer<Name>> {
  const ask = (signal: AbortSignal): Promise<Answer<Name>> => api.call(route, { ...request, signal });
  return useAnswer(JSON.stringify([route, request]), ask, restFactor);
}

/** Keeps asking a question, which changes when `key` does. The page's banner tells when the answer is stale. */
export function useAnswer<Body>(
  key: string,
  ask: (signal: AbortSignal) => Promise<Body>,
  restFactor = 0,
): Polled<Body> {
  const [latest, setLatest] = useState<Polled<Body> & { readonly key?: string }>({});
  useEffect(() => {
    let known: Polled<Body> = {};
    const update = (next: Polled<Body>): void => setLatest({ ...(known = next), key });
    const step = async (signal: AbortSignal): Promise<void> => {
      const next = await ask(signal).then(
        (data) => ({ data, answeredAtMs: Date.now() }),
        (error: unknown) => afterFailure(known, error as ApiError),
      );
      if (!signal.aborted) update(next);
    };
    update(known);
    return repeat(step, restFactor, () => update({ ...known, isStale: true }));
  }, [key, restFactor]);
  const polled = latest.key === key ? latest : {};
  useReportStale(polled);
  return polled;
}

function afterFailure<Body>(known: Polled<Body>, error: ApiError): Polled<Body> {
  // That the thing is gone is an answer too.
  return error instanceof ApiError && error.code.endsWith('-not-found')
    ? { error }
    : { ...known, error, isStale: true };
}
