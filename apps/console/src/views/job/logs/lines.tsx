import type { ComponentChild, VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Excerpt } from './excerpt.js';
import { PLAIN } from './looks.js';
import type { Line } from './terminal.js';

const BLOCK_LINES = 64;

/** In blocks, so that the browser lays out only those that change. */
export function ExcerptLines({ excerpt: { lines, firstLine } }: { excerpt: Excerpt }): VNode {
  const blocks: VNode[] = [];
  for (let key = Math.floor(firstLine / BLOCK_LINES); key * BLOCK_LINES < firstLine + lines.length; key++) {
    const start = key * BLOCK_LINES - firstLine;
    const end = start + BLOCK_LINES;
    blocks.push(<Block key={key} lines={lines.slice(Math.max(0, start), end)} isLast={end >= lines.length} />);
  }
  return <pre>{blocks}</pre>;
}

function Block({ lines, isLast }: { lines: readonly Line[]; isLast: boolean }): VNode {
  return useMemo(() => <span class="block">{contentOf(lines, isLast)}</span>, [isLast, ...lines]);
}

/** Plain text is joined, so that most blocks are a single node. */
function contentOf(lines: readonly Line[], isLast: boolean): ComponentChild[] {
  const content: ComponentChild[] = [];
  let plain = '';
  lines.forEach(({ spans, isWrapped }, at) => {
    for (const { text, look } of spans) {
      if (look === PLAIN) plain += text;
      else {
        content.push(plain, <span style={look}>{text}</span>);
        plain = '';
      }
    }
    if (!isWrapped && !(isLast && at === lines.length - 1)) plain += '\n';
  });
  return [...content, plain];
}
