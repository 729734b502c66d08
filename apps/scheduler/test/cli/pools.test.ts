import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { cliAt } from './support.js';

const manual = readFileSync(new URL('../../../../docs/teams.md', import.meta.url), 'utf8');
const [POOLS, TRAIN] = [...manual.matchAll(/```yaml\n([^`]*)```/g)].map(([, text]) => text);

let scheduler;
let cli;
beforeAll(async () => {
  ({ scheduler } = await startCluster());
  cli = cliAt(scheduler.url);
  expect(await cli.ok('pool', 'set', fileWith(POOLS))).toContain('Created eng.ml.');
  await cli.ok('run', fileWith(TRAIN));
  await scheduler.untilJob('train', ({ counts }) => counts.running === 5);
});
afterAll(stopAll);

const send = async (method: string, path: string, body?: string) => {
  const response = await fetch(`${scheduler.url}/v1${path}`, { method, body });
  return { status: response.status, body: await response.json() };
};

it("shows the manual's pools as a tree, in a job's status, and in the metrics", async () => {
  expect(await cli.ok('pools')).toMatch(
    /^eng +3 +\[######\.{4}\] 5\/8 .*\n {2}eng\.ml +1 +\[#{10}\] 5\/5 .* 15 \(15 at a limit\)/m,
  );
  expect(await cli.ok('pools', 'eng.ml')).toMatch(/Max priority: +0 \(inherited\)/);
  expect(await cli.ok('status', 'train')).toMatch(/Pool: +eng\.ml[^]*has a limit of 5 cpus/);
  expect(await cli.ok('jobs', '--pool', 'eng')).toMatch(/train +batch +eng\.ml/);
  expect(await cli.ok('jobs', '--pool', 'sales')).toBe('No job matches.');
  expect(await cli.run('jobs', '--pool', 'sale')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"sales"?'),
  });
  expect(await scheduler.get('/metrics')).toContain(
    'paceline_pool_resources_used{pool="eng",leaf="false",resource="cpus"} 5',
  );
});

it('applies a file whole or not at all, and gives the line of each fault that only the scheduler can see', async () => {
  const file = fileWith('- name: fine\n- name: a.b\n- name: eng.x\n  reservation: { cpus: 3 }\n- name: eng.ml.y\n');
  const { code, stderr } = await cli.run('pool', 'set', file);
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /line 2, column 3: .*"a".*\n.*line 4, column 18: The children of eng.*\n.*line 5, column 3: .*train/,
  );
  expect(await cli.run('pools', 'fine')).toMatchObject({ code: 1 });
  expect(await cli.ok('pool', 'set', fileWith(POOLS.replace('cpus: 5', 'cpus: 4')))).toMatch(
    /eng is unchanged[^]*Changed eng\.ml\. It uses 5 of cpus, and its limit is 4: nothing is killed/,
  );
});

it('creates, replaces and deletes one pool by its name', async () => {
  expect(await send('PUT', '/pools/ops', 'share: 2')).toMatchObject({ status: 201, body: { name: 'ops', share: 2 } });
  expect(await send('PUT', '/pools/ops', '{}')).toMatchObject({ status: 200, body: { action: 'update', share: 1 } });
  expect(await cli.ok('pool', 'delete', 'ops')).toBe('Deleted ops.');
});

it.each([
  ['PUT', '/pools/a', '{ "limit": { "cpus": 1 }, "reservation": { "cpus": 2 } }', 400, 'invalid-pool'],
  ['PUT', '/pools/a', 'limit: {', 400, 'invalid-pool'],
  ['PUT', '/pools/a.b', '{}', 400, 'unknown-pool'],
  ['PUT', '/pools/eng.ml.a', '{}', 409, 'pool-in-use'],
  ['DELETE', '/pools/eng', undefined, 409, 'pool-in-use'],
  ['GET', '/pools/none', undefined, 404, 'pool-not-found'],
  ['PUT', '/jobs/train', TRAIN.replace('eng.ml', 'eng'), 400, 'unknown-pool'],
])('refuses %s %s with %j', async (method, path, body, status, code) => {
  expect(await send(method, path, body)).toMatchObject({ status, body: { code } });
});
