// A worker that takes a parcel to another scheduler, since the page's content policy lets it call only its own.
import type { Delivery } from './data/delivery.js';

const LIMIT_MS = 3000;

addEventListener('message', ({ data: { origin, body } }: MessageEvent<Delivery>) => {
  const request = { method: 'POST', body, redirect: 'error', signal: AbortSignal.timeout(LIMIT_MS) } as const;
  void fetch(`${origin}/handoff`, request).then(
    ({ status }) => postMessage(status === 204),
    () => postMessage(false),
  );
});
