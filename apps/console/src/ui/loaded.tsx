import type { ComponentChildren, VNode } from 'preact';
import type { Polled } from '../data/poll.js';
import { Notice } from './parts.js';

/** Draws an answer, in grey once it is stale. Without one it says why, so that a failure never looks like "none". */
export function Loaded<Body>({
  of,
  children,
}: {
  of: Polled<Body>;
  children: (data: Body) => ComponentChildren;
}): VNode {
  if (of.data === undefined) return <NoAnswer of={of} />;
  return <div class={of.isStale ? 'contents stale' : 'contents'}>{children(of.data)}</div>;
}

export function NoAnswer({ of: { error, isStale } }: { of: Polled<unknown> }): VNode {
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  return <p class="panel empty">{isStale ? 'The scheduler has not answered yet…' : 'Loading…'}</p>;
}
