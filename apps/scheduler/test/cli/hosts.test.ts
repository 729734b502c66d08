import { afterAll, beforeAll, expect, it } from 'vitest';
import { apiAt, startCluster } from '@paceline/test-programs';
import { stopAll } from '@paceline/testkit/temporary';
import { batch, cliAt, service } from './support.js';

let scheduler, cli, silent, elsewhere, measuring;
beforeAll(async () => {
  const cluster = await startCluster({ agents: 4, masterArgs: ['--execute'] });
  ({ scheduler } = cluster);
  cli = cliAt(scheduler.url);

  // The scheduler waits 5 s for an agent that is silent, and the tests before that of top fill the time.
  const tasks = await started(service('web', { instances: 2, constraints: [['hostname', 'UNIQUE']] }));
  [silent] = tasks;
  elsewhere = { constraints: tasks.map(({ hostname }) => ['hostname', 'UNLIKE', hostname]) };
  const fault = { type: 'partitionAgent', agent: silent.hostname, noticeAfterMs: 600_000 };
  await apiAt(cluster.master.url).send('POST', '/fake/faults', fault);
  measuring = Promise.all([cli.start('top', 'web').ended, scheduler.get('/v1/jobs/web/usage?limit=1')]);
});
afterAll(stopAll);

async function started(job) {
  await scheduler.submit(job);
  await scheduler.untilJob(job.name, ({ counts }) => counts.running === (job.instances ?? 1));
  return (await scheduler.get(`/v1/jobs/${job.name}/tasks`)).items;
}

it('tries a drain, names what holds it up, and ends it at a deadline', async () => {
  const [{ hostname, taskId }] = await started(batch('report', 'exec sleep 300', elsewhere));
  const all = (await cli.json('agents')).items.map((agent) => agent.hostname);
  expect(await cli.ok('drain', ...all, '--deadline', '1h', '--dry-run')).toMatch(
    new RegExp(`nowhere to go: .*${taskId}`),
  );
  expect(await cli.run('drain', hostname, 'misspelt')).toMatchObject({ code: 1 });
  expect(await cli.run('drain', hostname, '--deadline', '60')).toMatchObject({ code: 2 });
  expect((await scheduler.get('/v1/drains')).items).toEqual([]);

  const stuck = await cli.run('drain', hostname, '--reason', 'new\u001b disk', '--timeout', '100ms');
  expect(stuck).toMatchObject({ code: 5, stderr: expect.stringContaining('report: 1 task is left to finish.') });
  expect(await cli.ok('agents')).toMatch(/Reason: new\\u001b disk\n +report: 1 task is left/);
  const metrics = await scheduler.metrics();
  expect(metrics.paceline_draining_hosts).toBe(1);
  expect(metrics[`paceline_drain_age_seconds{host="${hostname}"}`]).toBeGreaterThan(0);

  expect(await cli.ok('drain', hostname, '--deadline', '100ms', '--wait')).toContain(`${hostname} is drained.`);
  expect(await cli.ok('tasks', 'report')).toContain("Its host's drain reached its deadline");
  expect(await scheduler.untilJob('report', ({ counts }) => counts.running === 1)).toMatchObject({ restarts: 0 });
  expect((await cli.json('undrain', ...all)).hosts).toMatchObject(all.map(() => ({ mode: 'up' })));
});

it("pages a folder, reads an earlier task's file, and keeps a file's name harmless", async () => {
  const name = "<b>\u001b\n'.html";
  const [{ taskId }] = await started(
    service('notes', {
      ...elsewhere,
      env: { NAME: name },
      command: 'echo $MESOS_EXECUTOR_ID > "$NAME"; exec sleep 300',
    }),
  );
  await expect.poll(() => cli.ok('files', 'notes', name).catch(() => '')).toBe(taskId);
  expect(await cli.ok('files', 'notes')).toContain("<b>\\u001b\\n'.html");
  expect(await cli.json('files', 'notes', '--limit', '1', '--after', name)).toMatchObject({
    items: [{ name: 'stderr' }],
    next: 'stderr',
  });
  const { headers } = await scheduler.request('GET', `/v1/jobs/notes/files/content?path=${encodeURIComponent(name)}`);
  expect(Object.fromEntries(headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''%3Cb%3E%1B%0A%27.html",
    'x-content-type-options': 'nosniff',
  });
  await expect
    .poll(() => scheduler.logs('audit').at(-1))
    .toMatchObject({
      method: 'GET',
      url: `/v1/jobs/notes/files/content?path=${encodeURIComponent(name).replace("'", '%27')}`,
    });

  await cli.ok('restart', 'notes', '--wait');
  expect(await cli.ok('files', 'notes', name, '--instance', '0', '--previous')).toBe(taskId);
  expect(await cli.ok('files', 'notes', name, '--task', taskId)).toBe(taskId);
  expect(await cli.run('files', 'notes', '../stdout')).toMatchObject({ code: 2 });
});

it('pages top, where an agent that does not answer hides no others', async () => {
  const [{ stdout: text }, page] = await measuring;
  expect(text.match(/ [\d.]+\/0\.01 +\d+% +[\d.]+\/8 +\d+% /g)).toHaveLength(1);
  expect(text).toMatch(new RegExp(`${silent.taskId} on .* did not answer in time`));
  expect(page).toMatchObject({ items: [{ taskId: silent.taskId, used: {} }], next: silent.taskId.split('-').at(-1) });
});
