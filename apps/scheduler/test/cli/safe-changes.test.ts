import { afterAll, beforeAll, expect, it } from 'vitest';
import { apiAt, startCluster, startProgram } from '@paceline/test-programs';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { batch, cliAt, service } from './support.js';

const [ADMIN, READER] = ['admin-token-0123456789', 'read-token-0123456789'];
let master;
let scheduler;
let cli;
beforeAll(async () => {
  const env = { PACELINE_TOKENS: `ann:admin:${ADMIN},rob:read:${READER}` };
  ({ master, scheduler } = await startCluster({ env, token: ADMIN }));
  cli = cliAt(scheduler.url, { PACELINE_TOKEN: ADMIN });
});
afterAll(stopAll);

it('plan hides values unless asked', async () => {
  await cli.ok('run', fileWith(service('db', { env: { DB_PASSWORD: 'old-secret' } })));
  const file = fileWith(
    service('db', { env: { DB_PASSWORD: 'new-secret' }, overrides: { 0: { env: { A: 'a-secret' } } } }),
  );
  expect(await cli.ok('plan', file)).toContain('~ env.DB_PASSWORD: a hidden value changes');
  expect((await cli.ok('plan', file)) + (await cli.ok('plan', file, '--json'))).not.toContain('-secret');
  expect(await cli.ok('plan', file, '--show-values')).toContain('"old-secret" -> "new-secret"');
});

it("a read token's plan is the same for a right and a wrong guess, wherever the guess is put", async () => {
  const job = service('vault', { env: { PIN: '1234' }, uris: ['https://u:1234@repo.invalid/a'] });
  await cli.ok('run', fileWith(job), '--wait');
  const reader = apiAt(scheduler.url, READER);
  for (const guessing of [
    (PIN) => ({ env: { PIN } }),
    (PIN) => ({ overrides: { 0: { env: { PIN } } } }),
    (PIN) => ({ overrides: { 0: { uris: [`https://u:${PIN}@repo.invalid/a`] } } }),
  ]) {
    const plan = (guess) => reader.send('POST', '/v1/jobs/vault/plan?showValues', { ...job, ...guessing(guess) });
    expect(await plan('1234')).toEqual(await plan('9999'));
  }
});

it('a file without instances keeps the count', async () => {
  const file = fileWith(service('web'));
  await cli.ok('run', file);
  await cli.ok('scale', 'web', '6');
  expect(await cli.ok('plan', file)).toBe('web: The spec is unchanged.\n\nInstances: keep 6');
  expect(await cli.json('run', file)).toMatchObject({ action: 'none', instances: 6 });
  expect(await scheduler.submit(service('web', { instances: 1 }))).toMatchObject({ action: 'scale', instances: 1 });
});

it('a changed task of a running batch job needs a flag, and then fails whoever waited for the old one', async () => {
  const waiting = cli.start('run', fileWith(batch('daily', 'sleep 300')), '--wait');
  await waiting.until(() => waiting.lines.length > 0);
  const next = fileWith(batch('daily', 'true'));
  expect(await cli.run('run', next, '--wait')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--rerun-all'),
  });
  expect(await cli.ok('run', next, '--wait', '--rerun-unfinished')).toContain('daily succeeded');
  expect(await waiting.ended).toMatchObject({ code: 4, stderr: expect.stringContaining('was changed again') });
});

it('a scheduler on a new store exits with 6 beside this one', async () => {
  const second = startProgram(['serve', '--master', master.url, '--listen', '0', '--data-dir', temporaryDir()]);
  const { code, stdout, stderr } = await second.ended;
  expect(code).toBe(6);
  expect(stdout + stderr).toContain('Mesos already has a framework named paceline');
});

it('stop, drain and delete wait for a task that is out of reach, and name it, until they are forced', async () => {
  await cli.ok('run', fileWith(service('single', { replaceUnreachableAfter: 'never' })), '--wait');
  const [{ taskId, hostname }] = (await scheduler.get('/v1/jobs/single/tasks')).items;
  await apiAt(master.url).send('POST', '/fake/faults', { type: 'partitionAgent', agent: hostname });
  await scheduler.untilJob('single', ({ counts }) => counts.unreachable === 1);
  for (const command of [
    ['drain', hostname],
    ['stop', 'single'],
    ['delete', 'single'],
  ]) {
    const { code, stdout, stderr } = await cli.run(...command, '--timeout', '200ms');
    expect([code, stdout + stderr]).toEqual([5, expect.stringContaining(taskId)]);
  }
  expect(await cli.ok('delete', 'single', '--force', '--wait')).toContain('single is deleted.');
  expect(await cli.ok('drain', hostname, '--force', '--wait')).toContain('is drained');
});

it('diff hides values unless asked, and spec prints a file that changes nothing', async () => {
  // Large enough to be written on the other thread.
  const env = { SCRIPT: 'a\n\tb\n', TEXT: '$${{ X }}', LONG: 'x'.repeat(10_000) };
  for (const KEY of ['old-secret', 'new-secret'])
    await cli.ok('run', fileWith(service('kept', { env: { ...env, KEY } })));
  expect(await cli.ok('diff', 'kept')).toContain('version 1 and version 2:\n  ~ env.KEY: a hidden value changes');
  expect(await cli.ok('diff', 'kept', '2', '1', '--show-values')).toContain('"new-secret" -> "old-secret"');
  expect(await cli.ok('plan', fileWith(await cli.ok('spec', 'kept')))).toContain('The spec is unchanged.');
  expect(await cli.run('spec', 'kept', '9')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no version 9'),
  });
});

it('--dry-run says what a scale, a restart and a rollback would do, and changes nothing', async () => {
  for (const instances of [1, 2]) await cli.ok('run', fileWith(service('dry', { instances })), '--wait');
  expect(await cli.ok('scale', 'dry', '5', '--dry-run')).toContain('Starts 3 instances.');
  expect(await cli.ok('restart', 'dry', '--dry-run')).toContain('Replaces 2 instances');
  expect(await cli.ok('rollback', 'dry', '1', '--dry-run')).toContain('Returns to version 1. Restarts nothing.');
  expect(await cli.json('status', 'dry')).toMatchObject({ version: 2 });
});

it('failures lists each instance that failed for good once', async () => {
  const overrides = { '1-2': { command: 'exit 3' } };
  await cli.run(
    'run',
    fileWith(batch('mixed', 'true', { instances: 4, retries: 1, backoff: { initial: '0s' }, overrides })),
    '--wait',
  );
  expect(await cli.ok('failures', 'mixed')).toMatch(/^2 instances of mixed failed for good[^]*2 instances: .*status 3/);
  expect(await cli.json('failures', 'mixed', '--limit', '1', '--after', '1')).toMatchObject({
    items: [{ instance: 2 }],
  });
});
