import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { apiAt } from '@paceline/test-programs';
import { fileWith } from '@paceline/testkit/temporary';
import { begin, eventually, SMALL } from './story.js';

const [ADMIN, READER] = ['admin-token-0123456789', 'reader-token-0123456789'];

test('top tells a busy task from an idle one', async () => {
  const { scheduler, paceline, job } = await begin();
  const overrides = { 1: { command: 'while :; do :; done' } };
  await scheduler.submit({ name: 'web', instances: 2, resources: SMALL, command: 'sleep 600', overrides });
  await eventually(job).toMatchObject({ counts: { running: 2 } });
  const [idle, busy] = JSON.parse(await paceline(['top', 'web', '--json'])).items;
  expect([idle, busy]).toMatchObject([0, 1].map((instance) => ({ instance, allocated: SMALL })));
  expect(busy.used.cpus).toBeGreaterThan(idle.used.cpus);
  expect(idle.used.mem).toBeGreaterThan(0);
});

test('files lists and fetches what is in a sandbox, and a read token gets only the output', async () => {
  const args = ['--tokens-file', fileWith(`ann:admin:${ADMIN}\nrob:read:${READER}\n`)];
  const { cluster, scheduler, paceline, run } = await begin({ args, token: ADMIN });
  const [source, copy] = ['source', 'copy'].map((name) => join(cluster.dir, name));
  const bytes = Buffer.from(Array.from({ length: 200_000 }, (_, at) => at % 251));
  writeFileSync(source, bytes);
  const command = `echo hello; mkdir out; cp '${source}' 'out/a "b"%2e é'; echo swordfish > secret; mkfifo pipe
    ln -s '${source}' leak; ln -s '${cluster.dir}' away; ln -sf secret stderr`;
  await run({ name: 'job', kind: 'batch', resources: SMALL, command });

  expect(await paceline(['files', 'job'])).toMatch(/ out\/\n[^]*^10 .* secret$/m);
  expect(await paceline(['files', 'job', './out/'])).toMatch(/^200000 .* a "b"%2e é$/m);
  await paceline(['files', 'job', 'out/a "b"%2e é', '--output', copy]);
  expect(readFileSync(copy).equals(bytes)).toBe(true);

  const answer = async (api, route, path) => {
    const { status, body } = await api.request('GET', `/v1/jobs/job/${route}?path=${encodeURIComponent(path)}`);
    return status === 200 ? body : status;
  };
  const fetched = (api, paths) => Promise.all(paths.map((path) => answer(api, 'files/content', path)));
  expect(await fetched(scheduler, ['secret', 'stderr'])).toEqual(['swordfish\n', 'swordfish\n']);
  expect(await fetched(scheduler, ['out/../secret', source, 'out', 'pipe'])).toEqual([400, 400, 400, 400]);
  expect(await fetched(scheduler, ['leak', 'away/source', '%2e%2e/latest/secret', 'none'])).toEqual([
    403, 403, 404, 404,
  ]);
  expect(await answer(scheduler, 'files', 'away')).toBe(403);

  const reader = apiAt(scheduler.url, READER);
  expect((await answer(reader, 'files', '')).items.map(({ name }) => name)).toEqual(['stderr', 'stdout']);
  expect(await fetched(reader, ['stdout', 'secret', 'stderr'])).toEqual([expect.stringContaining('hello'), 403, 403]);
  expect(await answer(reader, 'files', 'out')).toBe(403);
  expect((await reader.request('GET', '/v1/jobs/job/logs?stream=stderr')).status).toBe(403);
  expect((await reader.request('GET', '/v1/jobs/job/logs')).status).toBe(200);
});
