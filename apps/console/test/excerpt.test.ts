import { expect, test } from 'vitest';
import { Excerpt } from '../src/views/job/logs/excerpt.js';

const ESC = '\u001b';
const textOf = ({ lines }) =>
  lines.map(({ spans, isWrapped }) => spans.map(({ text }) => text).join('') + (isWrapped ? '' : '\n')).join('');

function excerptOf(...parts) {
  const excerpt = new Excerpt(0);
  for (const part of parts) excerpt.append(Buffer.from(part));
  return excerpt;
}

test.each([
  ['a carriage return', '10%\r100%\r\ndone', '100%\ndone'],
  ['a shorter line over a longer one', 'abcdef\rXY', 'XYcdef'],
  ['backspaces', '\bab|\b/\b-', 'ab-'],
  ['overwriting wide characters', '😀😀é\rx', 'x😀é'],
  ['erasing to the end', `abcdef\rXY${ESC}[K`, 'XY'],
  ['erasing to the start', `abcdef${ESC}[3G${ESC}[1K`, '   def'],
  ['erasing a line', `abcdef${ESC}[2K\rX`, 'X'],
  ['erasing below', `a\nb\nc\n${ESC}[2A${ESC}[Jd`, 'a\nd'],
  ['two progress bars', `a 1\nb 1\n${ESC}[2Aa 2\nb 2\n${ESC}[Fb 3\n`, 'a 2\nb 3\n'],
  ['moves past the edges', `${ESC}[999Aa${ESC}[999Bb${ESC}[999Dc`, 'cb'],
  ['clearing the screen', `kept\n${ESC}[H${ESC}[2Jnew`, 'kept\nnew'],
  ['titles and links', `${ESC}]0;title\u0007a${ESC}]8;;http://x${ESC}\\b${ESC}]8;;${ESC}\\`, 'ab'],
  ['other sequences', `${ESC}[?25la${ESC}(Bb${ESC}7${ESC}[>4;2mc${ESC}Pq#0${ESC}\\`, 'abc'],
  ['a string with no end', `${ESC}]0;title\nnext`, '\nnext'],
  ['control characters', 'a\0\u0007\u007f\u009bb\tc', 'ab\tc'],
  ['invalid UTF-8', Buffer.of(0x61, 0xff, 0xe2, 0x82, 0x62), 'a��b'],
])('draws %s, wherever the reads are split', (_what, output, shown) => {
  const bytes = Buffer.from(output);
  for (let at = 0; at <= bytes.length; at++) {
    expect(textOf(excerptOf(bytes.subarray(0, at), bytes.subarray(at)))).toBe(`${shown}\n`);
  }
});

test('keeps colours until they are reset', () => {
  const { lines } = excerptOf(`${ESC}[1;31ma\nb${ESC}[22;38;5;196mc${ESC}[0;38:2::1:2:3;4md${ESC}[me`);
  expect(lines[1].spans).toEqual([
    { text: 'b', look: { fontWeight: 'bold', color: 'var(--terminal-1)' } },
    { text: 'c', look: { fontWeight: '', opacity: '', color: 'rgb(255 0 0)' } },
    { text: 'd', look: { color: 'rgb(1 2 3)', textDecoration: 'underline' } },
    { text: 'e', look: {} },
  ]);
});

test('shows nothing broken at a cut, and mends it when the earlier output comes', () => {
  const bytes = Buffer.from(`één ${ESC}[31m€😀${ESC}[m\ntwee\n${'€'.repeat(5)}`);
  for (let at = 1; at < bytes.length; at++) {
    const excerpt = new Excerpt(at);
    excerpt.append(bytes.subarray(at));
    expect(textOf(excerpt)).toMatch(/^(twee\n)?€*\n$/);
    const endLine = excerpt.firstLine + excerpt.lines.length;
    excerpt.prepend([bytes.subarray(0, at)]);
    expect(textOf(excerpt)).toBe('één €😀\ntwee\n€€€€€\n');
    expect(excerpt.firstLine + excerpt.lines.length).toBe(endLine);
  }
});

test('drops parts at either end, and takes them back', () => {
  const excerpt = excerptOf('1\n2\n', '3\n4\n', '5\n6\n');
  excerpt.dropStart(1);
  excerpt.dropEnd(Infinity);
  expect(excerpt).toMatchObject({ start: 4, end: 8 });
  excerpt.prepend([Buffer.from('1\n2\n')]);
  excerpt.append(Buffer.from('5\n6'));
  expect(textOf(excerpt)).toBe('1\n2\n3\n4\n5\n6\n');
});

test('keeps a huge line whole, and can still drop its start', () => {
  const excerpt = excerptOf('x'.repeat(50_000), 'y'.repeat(50_000));
  expect(textOf(excerpt)).toHaveLength(100_001);
  excerpt.dropStart(1);
  expect(textOf(excerpt).length).toBeLessThan(55_000);
});
