import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { countEvents, readAll } from './support.js';

// Written by `paceline serve --record` of 295db1d, against the fake master. Never record it again.
const FIXTURE = fileURLToPath(new URL('fixtures/0.1.0.jsonl.gz', import.meta.url));

test('a trace that 0.1.0 recorded opens with every field of every line', async () => {
  const [header, ...lines] = gunzipSync(readFileSync(FIXTURE))
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const { events, notes } = await readAll(FIXTURE);
  expect(header.version).toBe(1);
  expect(events).toEqual(lines);
  expect(notes).toEqual([]);
  expect(countEvents(events)).toMatchObject({ agent: 2, submit: 9, launched: 20, finished: 8, failed: 8, killed: 4 });
});
