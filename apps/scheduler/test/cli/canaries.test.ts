import { afterAll, expect, it } from 'vitest';
import { startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { cliAt, service } from './support.js';

afterAll(stopAll);

it('a wait ends well when the promotion is up to the user, and promote finishes the update', async () => {
  const { scheduler } = await startCluster();
  const cli = cliAt(scheduler.url);
  const release = (RELEASE: string, update = {}) =>
    fileWith(
      service('web', {
        instances: 2,
        env: { RELEASE },
        ports: [{ name: 'http' }],
        update: { canary: 1, minReady: '0s', ...update },
      }),
    );
  await cli.ok('run', release('a'), '--wait');
  expect(await cli.ok('run', release('b'), '--wait')).toContain('web waits with 1 of 2 instances at version 2');
  expect(await cli.ok('status', 'web')).toMatch(/Canaries:?\s+1\/1 available, ready to be promoted/);
  expect(await scheduler.call('listPrometheusTargets', { query: {} })).toMatchObject([
    { labels: { __meta_paceline_version: '2', __meta_paceline_canary: 'true' } },
    { labels: { __meta_paceline_version: '1', __meta_paceline_canary: 'false' } },
  ]);
  expect(await cli.ok('promote', 'web', '--wait')).toContain('2 of 2 instances at version 2');
  expect(await scheduler.request('POST', '/v1/jobs/web/promote')).toMatchObject({ status: 409 });
  expect(await cli.ok('run', release('c', { autoPromote: '200ms' }), '--wait')).toContain(
    '2 of 2 instances at version 3',
  );
});
