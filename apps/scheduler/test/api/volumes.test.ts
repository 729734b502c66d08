import { afterAll, expect, it, vi } from 'vitest';
import { apiAt, startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { service } from '../serve-support.js';

const [ADMIN, TEAM, READER] = ['admin', 'team', 'reader'].map((name) => `${name}-token-0123456789`);

afterAll(stopAll);

it("lets a team destroy its own pools' volumes only, and records who did", async () => {
  const tokens = fileWith(`ops:admin:${ADMIN}\nci:team=ours:${TEAM}\nrob:read:${READER}\n`);
  const { scheduler: admin } = await startCluster({ args: ['--tokens-file', tokens, '--role', 'prod'], token: ADMIN });
  const [team, reader] = [TEAM, READER].map((token) => apiAt(admin.url, token));
  const persistentVolumes = [{ name: 'data', path: 'data', size: '64MiB' }];
  const urls = await Promise.all(
    ['ours', 'theirs'].map(async (name) => {
      await admin.send('PUT', `/v1/pools/${name}`, {});
      await admin.submit(service(name, { pool: name, role: 'prod', instances: 1, persistentVolumes }));
      await admin.untilJob(name, ({ counts }) => counts.running > 0);
      const { items } = await reader.get(`/v1/volumes?job=${name}`);
      expect(items).toMatchObject([{ job: name, pool: name, state: 'attached', sizeMiB: 64 }]);
      return `/v1/volumes/${items[0].id}`;
    }),
  );
  const [ours, theirs] = urls;
  const refusalOf = async (api: typeof team, url: string) => (await api.request('DELETE', url)).body.code;
  expect(await refusalOf(reader, ours)).toBe('forbidden');
  expect(await refusalOf(team, theirs)).toBe('forbidden');
  expect(await refusalOf(team, `${theirs}?forget`)).toBe('forbidden');
  expect(await refusalOf(team, ours)).toBe('volume-in-use');
  expect(await refusalOf(team, '/v1/volumes/none')).toBe('volume-not-found');

  await admin.call('stopJob', { name: 'ours' });
  await admin.untilJob('ours', ({ status }) => status === 'stopped');
  expect(await team.send('DELETE', ours)).toMatchObject({ state: 'destroying' });
  await vi.waitFor(async () => expect((await team.get('/v1/volumes?job=ours')).items).toEqual([]), 20_000);
  expect((await team.get('/v1/audit?job=ours')).items).toContainEqual(
    expect.objectContaining({ actor: 'ci', action: 'volume.destroy' }),
  );
  expect(await admin.get('/metrics')).toContain('paceline_volumes{state="attached"} 1');
});
