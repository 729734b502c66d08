// The answers on the screen that are no longer current. Every poll reports here, so no view can forget to say so.
import type { ApiError } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';

export interface StaleAnswer {
  readonly answeredAtMs: number;
  readonly error: ApiError | undefined;
}

const staleAnswers = new Set<StaleAnswer>();
const changes = new EventTarget();

export function useReportStale(polled: Partial<StaleAnswer> & { readonly isStale?: boolean | undefined }): void {
  const { isStale, answeredAtMs, error } = polled;
  useEffect(() => {
    if (!isStale || answeredAtMs === undefined) return undefined;
    const answer = { answeredAtMs, error };
    staleAnswers.add(answer);
    changes.dispatchEvent(new Event('change'));
    return () => {
      staleAnswers.delete(answer);
      changes.dispatchEvent(new Event('change'));
    };
  }, [isStale, answeredAtMs, error]);
}

export function useOldestStale(): StaleAnswer | undefined {
  const [oldest, setOldest] = useState<StaleAnswer>();
  useEffect(() => {
    const update = (): void => setOldest([...staleAnswers].sort((a, b) => a.answeredAtMs - b.answeredAtMs)[0]);
    changes.addEventListener('change', update);
    return () => changes.removeEventListener('change', update);
  }, []);
  return oldest;
}
