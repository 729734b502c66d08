import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { TraceWriter } from '../src/index.js';
import { readAll } from './support.js';

const HEADER = { format: 'paceline-trace', version: 1 };
const SUBMIT = {
  ms: 0,
  type: 'submit',
  job: 0,
  shape: { name: 'naïve', kind: 'batch', instances: 1_000_000, resources: { cpus: 0.1 } },
};
const finish = (n) => ({ ms: n, type: 'ended', job: 0, outcome: 'finished', instances: [n], ranMs: [(n * n) % 9973] });
const workload = (count) => [SUBMIT, ...Array.from({ length: count }, (_, n) => finish(n))];
const linesOf = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

async function record(events, options = {}) {
  const path = join(temporaryDir(), 'trace.jsonl.gz');
  const writer = await TraceWriter.create(path, options);
  for (const event of events) writer.write(event);
  return { path, report: await writer.close() };
}

describe('the writer', () => {
  test('writes ordinary gzip that reads back as it was written', async () => {
    const events = workload(10_000);
    const { path, report } = await record(events);
    expect(report).toEqual({ reason: 'closed', bytes: statSync(path).size });
    expect(JSON.parse(gunzipSync(readFileSync(path)).toString().split('\n')[0])).toMatchObject({
      ...HEADER,
      version: 2,
    });
    const read = await readAll(path);
    expect(read.events).toEqual([...events, { ms: 9999, type: 'end', reason: 'closed' }]);
    expect(read.notes).toEqual([]);
  });

  test('never overwrites a file', async () => {
    const path = fileWith('precious');
    await expect(TraceWriter.create(path)).rejects.toMatchObject({ code: 'exists' });
    expect(readFileSync(path, 'utf8')).toBe('precious');
  });

  test('refuses a folder in place of a file', async () => {
    await expect(TraceWriter.create(temporaryDir())).rejects.toMatchObject({ code: 'unwritable' });
  });

  test('names a folder that is missing', async () => {
    await expect(TraceWriter.create(join(temporaryDir(), 'gone', 't'))).rejects.toThrow(/Cannot record to .*gone/);
  });

  test.each([1024, 20_000, 150_000])('stops below a cap of %i bytes, with no hole and its reason', async (maxBytes) => {
    const events = workload(30_000);
    const { path, report } = await record(events, { maxBytes });
    expect(report.reason).toBe('size-cap');
    expect(statSync(path).size).toBeLessThanOrEqual(maxBytes);
    expect(statSync(path).size).toBeGreaterThan(maxBytes / 2);
    const read = await readAll(path);
    expect(read.events.slice(0, -1)).toEqual(events.slice(0, read.events.length - 1));
    expect(read.notes).toEqual(['The recording stopped at its size cap.']);
  });

  test('makes events readable while it is still open', async () => {
    const path = join(temporaryDir(), 'trace');
    const writer = await TraceWriter.create(path);
    writer.write(SUBMIT);
    await expect.poll(async () => (await readAll(path)).events).toEqual([SUBMIT]);
    await writer.close();
  });

  test('gives up on a disk that hangs, and keeps what it had accepted', async () => {
    const written = [];
    let wake;
    const disk = new Promise((resolve) => (wake = resolve));
    const sink = { appendFile: (bytes) => disk.then(() => written.push(bytes)), close: async () => {} };
    const writer = new TraceWriter(sink, { maxBacklogChars: 300_000 });
    const events = workload(20_000);
    for (const event of events) writer.write(event);
    expect(writer.isOpen).toBe(false);
    wake();
    expect((await writer.ended).reason).toBe('slow-disk');
    const read = await readAll(fileWith(Buffer.concat(written)));
    expect(read.events.length).toBeGreaterThan(3000);
    expect(read.events.length).toBeLessThan(10_000);
    expect(read.notes).toEqual([expect.stringContaining('could not keep up')]);
  });

  test('ends by itself on a full disk, and closes the file', async () => {
    let isClosed = false;
    const sink = { appendFile: () => Promise.reject(new Error('ENOSPC')), close: async () => (isClosed = true) };
    const writer = new TraceWriter(sink);
    expect(await writer.ended).toEqual({ reason: 'write-failed', cause: 'ENOSPC', bytes: 0 });
    writer.write(SUBMIT);
    expect([writer.isOpen, isClosed]).toEqual([false, true]);
  });
});

describe('the reader', () => {
  test('reads a trace that is cut anywhere as far as it goes', async () => {
    const events = workload(4000);
    const bytes = readFileSync((await record(events)).path);
    let longest = 0;
    for (let size = 200; size < bytes.length - 100; size += 2999) {
      const read = await readAll(fileWith(bytes.subarray(0, size)));
      expect(read.events).toEqual(events.slice(0, read.events.length));
      expect(read.events.length).toBeGreaterThanOrEqual(longest);
      expect(read.notes.at(-1)).toContain('cut short');
      longest = read.events.length;
    }
    expect(longest).toBeGreaterThan(3000);
  });

  test('reads up to the zeros that a power cut leaves', async () => {
    const whole = gzipSync(linesOf([HEADER, ...workload(5)]));
    expect((await readAll(fileWith(Buffer.concat([whole, Buffer.alloc(4096)])))).events).toEqual(workload(5));
  });

  test('reads up to a damaged block, and says so', async () => {
    const events = workload(20_000);
    const damaged = Buffer.concat([gzipSync('').subarray(0, 10), Buffer.alloc(50, 0xff)]);
    const read = await readAll(fileWith(Buffer.concat([gzipSync(linesOf([HEADER, ...events])), damaged])));
    expect(read.events.length).toBeGreaterThan(19_000);
    expect(read.notes.join()).toContain('is damaged');
  });

  test('reads a trace that was unpacked and saved with a BOM and CRLF', async () => {
    const text = `\uFEFF${linesOf([HEADER, ...workload(3)]).replaceAll('\n', '\r\n\r\n')}`;
    expect((await readAll(fileWith(text))).events).toEqual(workload(3));
  });

  test.each([
    ['a newer version', linesOf([{ ...HEADER, version: 3 }]), /of version 3, .* up to version 2\. Upgrade/],
    ['a bad value', linesOf([HEADER, SUBMIT, { ...finish(1), outcome: 'won' }]), /line 3: .*outcome/],
    ['a line that is not JSON', `${linesOf([HEADER])}oops\n${linesOf([SUBMIT])}`, /line 2: this is not JSON/],
    ['an unknown job', linesOf([HEADER, finish(1)]), /line 2: job 0 was not submitted/],
    ['time that runs backwards', linesOf([HEADER, SUBMIT, finish(2), finish(1)]), /line 4: its time is before/],
    ['an empty file', '', /is empty/],
    ['another kind of file', 'name: web\n', /is not a trace\. Give a trace from/],
  ])('refuses %s by name', async (_, text, message) => {
    await expect(readAll(fileWith(text))).rejects.toThrow(message);
  });

  test('names a file that is missing', async () => {
    await expect(readAll(join(temporaryDir(), 'nothing'))).rejects.toThrow(/Cannot read .*nothing/);
  });
});
