import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { begin, eventually, PROMPTLY, SERVER, SMALL } from './story.js';

test('a pod serves through a crash of the scheduler, names a failed sidecar, and stops gracefully', async () => {
  const story = await begin();
  const { paceline, run, web, job, liveTasks, journal, journalFile, runningInMesos } = story;
  const proxy = {
    name: 'proxy',
    resources: SMALL,
    command: `echo "in front of $PORT"; until test -e '${journalFile}.fail'; do sleep 0.1; done; rm '${journalFile}.fail'; exit 3`,
    healthCheck: { command: 'true', ...PROMPTLY, interval: '1m' },
  };
  await run(web({ command: `cd . && ${SERVER} | cat; echo over`, sidecars: [proxy], backoff: { initial: '0s' } }));
  const [{ taskId, ports, sidecars }] = await liveTasks();
  expect(sidecars).toMatchObject([{ name: 'proxy', taskId: `${taskId}.1`, state: 'running', health: 'healthy' }]);
  expect(await paceline(['logs', 'web', '--sidecar', 'proxy'])).toContain(`in front of ${ports[0]}`);
  expect(await paceline(['logs', 'web'])).not.toContain('in front of');
  expect(await paceline(['files', 'web', '--sidecar', 'proxy'])).toMatch(/\.1 on [^]*stdout/);
  await expect(story.scheduler.get('/v1/jobs/web/logs?sidecar=poxy')).rejects.toThrow('Its sidecars are proxy.');
  expect((await story.scheduler.get('/v1/jobs/web/usage')).items).toMatchObject([
    { taskId, allocated: { cpus: 0.3, mem: 160 }, used: { mem: expect.any(Number) } },
  ]);

  await story.crashScheduler();
  await eventually(job).toMatchObject({ counts: { ready: 1 } });
  expect(await runningInMesos()).toEqual([taskId, `${taskId}.1`]);

  writeFileSync(`${journalFile}.fail`, '');
  await eventually(job).toMatchObject({
    restarts: 1,
    counts: { ready: 1 },
    lastFailure: { taskId, message: expect.stringMatching(/^Its sidecar proxy failed: .*3/) },
  });
  const [next] = await liveTasks();
  await paceline(['stop', 'web', '--wait']);
  expect(journal(next.taskId)).toEqual(['listening', 'signalled', 'stopped']);
  expect(await runningInMesos()).toEqual([]);
});

test('a batch pod succeeds once its main task has, and its sidecar is killed', async () => {
  const { run, tasks, runningInMesos } = await begin();
  const sidecars = [{ name: 'shipper', resources: SMALL, command: 'sleep 600' }];
  await run({ name: 'work', kind: 'batch', resources: SMALL, command: 'sleep 0.5', sidecars });
  expect(await tasks('work')).toMatchObject([{ state: 'succeeded', sidecars: [{ state: 'killed' }] }]);
  expect(await runningInMesos()).toEqual([]);
});
