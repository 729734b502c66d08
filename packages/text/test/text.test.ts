import { Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { fileWith } from '@paceline/testkit/temporary';
import { readText } from '../src/file.js';
import { counted, countedDoing } from '../src/words.js';

describe('readText', () => {
  it.each([
    ['UTF-8', Buffer.from('é\n')],
    ['UTF-8 with a byte order mark', Buffer.from('\uFEFFé\n')],
    ['UTF-16', Buffer.from('\uFEFFé\n', 'utf16le')],
    ['big-endian UTF-16', Buffer.from('\uFEFFé\n', 'utf16le').swap16()],
  ])('reads %s', async (_name, bytes) => {
    expect(await readText(fileWith(bytes))).toBe('é\n');
  });

  it('takes a file of exactly the limit, and refuses one more byte', async () => {
    expect(await readText(fileWith('x'.repeat(2 ** 20)))).toHaveLength(2 ** 20);
    await expect(readText(fileWith('x'.repeat(2 ** 20 + 1)))).rejects.toThrow('over the limit of 1 MiB');
  });

  it('refuses a stream that never ends', async () => {
    const endless = new Readable({ read: () => endless.push(Buffer.alloc(65_536)) });
    await expect(readText(endless, 2)).rejects.toThrow('over the limit of 2 MiB');
  });
});

it('counts in words', () => {
  expect([counted(1, 'task'), counted(12_000, 'task')]).toEqual(['1 task', '12,000 tasks']);
  expect(countedDoing(0, 'task', 'waits', 'wait')).toBe('0 tasks wait');
});
