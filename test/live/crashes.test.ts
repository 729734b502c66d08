import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startProgram } from '@paceline/test-programs';
import { fileWith } from '@paceline/testkit/temporary';
import { begin, eventually, idsOf } from './story.js';

test('a batch job runs each instance once through a SIGKILL of the scheduler', async () => {
  const story = await begin({ agents: 2 });
  const gate = join(story.cluster.dir, 'gate');
  // Four run at a time. The second four wait at the gate, and end while there is no scheduler.
  const wait = `[ $PELOTON_INSTANCE_ID -lt 4 ] || until [ -e '${gate}' ]; do sleep 0.1; done`;
  const command = `echo $PELOTON_INSTANCE_ID >> '${story.journalFile}'; ${wait}`;
  await story.scheduler.submit({
    name: 'work',
    kind: 'batch',
    instances: 16,
    resources: { cpus: 1, mem: 64 },
    command,
  });
  await eventually(() => story.journal().length).toBeGreaterThan(4);
  story.scheduler.signal('SIGKILL');
  fileWith('', 'gate', story.cluster.dir);
  await story.crashScheduler();

  await eventually(() => story.job('work')).toMatchObject({ status: 'succeeded', counts: { succeeded: 16 } });
  expect(
    story
      .journal()
      .map(Number)
      .sort((left, right) => left - right),
  ).toEqual([...Array(16).keys()]);
});

test('a master failover restarts no task, and the new master takes new work', async () => {
  const { cluster, scheduler, paceline, run, web, tasks, journal, runningInMesos } = await begin({ agents: 2 });
  await run(web({ instances: 2 }));
  const before = idsOf(await tasks());
  const { frameworkId } = await scheduler.get('/v1/status');

  await cluster.failOver();
  await eventually(runningInMesos).toEqual(before);
  await eventually(() => scheduler.logs('resubscribed')[0]).toMatchObject({ frameworkId });
  await paceline(['scale', 'web', '3', '--wait']);
  expect(journal()).toEqual(['listening', 'listening', 'listening']);
  await paceline(['scale', 'web', '2', '--wait']);
  expect(await runningInMesos()).toEqual(before);
  expect(journal().slice(3)).toEqual(['signalled', 'stopped']);
});

test('a new store exits with 6 beside a framework of its name, and leaves it alone', async () => {
  const { cluster, scheduler, run, web, operate, journal } = await begin();
  await run(web());
  const flags = ['--master', cluster.url, '--listen', '127.0.0.1:0', '--data-dir', join(cluster.dir, 'other')];
  const serve = () => startProgram(['serve', ...flags], { env: cluster.env }).ended;
  const refusal = { code: 6, stderr: expect.stringContaining('already has a framework named') };
  expect(await serve()).toMatchObject(refusal);
  await scheduler.stop();
  expect(await serve()).toMatchObject(refusal);
  expect((await operate('GET_FRAMEWORKS')).frameworks).toHaveLength(1);
  expect(journal()).toEqual(['listening']);
});
