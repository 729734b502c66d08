import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { LogReader } from './reader.js';

/** A reader this close to the end is following it. */
const FOLLOW_MARGIN_PX = 24;

/** Keeps the element at its end while the user is there, and otherwise keeps their place. */
export function useScrolling(reader: LogReader): RefObject<HTMLDivElement | null> {
  const output = useRef<HTMLDivElement>(null);
  const last = useRef({ top: 0, height: 0, earlierLoads: 0 });

  function settle(): void {
    const element = output.current;
    if (!element) return;
    const { earlierLoads } = reader;
    const { scrollHeight: height, clientHeight } = element;
    if (earlierLoads !== last.current.earlierLoads) element.scrollTop += height - last.current.height;
    const isAtEnd = height - element.scrollTop - clientHeight < FOLLOW_MARGIN_PX;
    if (isAtEnd) reader.setFollowing(true);
    // Only a move upwards stops it, since the end also recedes when output arrives or the window shrinks.
    else if (element.scrollTop < last.current.top) reader.setFollowing(false);
    if (reader.isFollowing && (height !== last.current.height || !isAtEnd)) element.scrollTop = height;
    last.current = { top: element.scrollTop, height, earlierLoads };
  }

  useLayoutEffect(settle);
  useLayoutEffect(() => {
    const element = output.current;
    if (!element) return;
    const observer = new ResizeObserver(settle);
    observer.observe(element);
    element.addEventListener('scroll', settle);
    return () => {
      observer.disconnect();
      element.removeEventListener('scroll', settle);
    };
  }, [reader]);
  return output;
}
