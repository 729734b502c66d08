import { rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { begin, eventually } from './story.js';

test('a readiness check moves a task in and out of the endpoints, across a failover, and never kills it', async () => {
  const story = await begin();
  const flag = `${story.journalFile}.ready`;
  const soon = { delay: '0s', interval: '100ms' };
  const serving = async () => {
    const { services } = await story.scheduler.get('/v1/endpoints');
    return services.flatMap(({ job, endpoints }) => endpoints.map(() => job));
  };
  writeFileSync(flag, '');
  await story.scheduler.submit(
    story.web({ name: 'api', healthCheck: false, readiness: { http: { port: 'http' }, ...soon } }),
  );
  await story.run(story.web({ readiness: { command: `test -e '${flag}'`, ...soon } }));
  await eventually(serving).toEqual(['api', 'web']);
  const [{ taskId }] = await story.tasks();

  rmSync(flag);
  await eventually(serving).toEqual(['api']);
  expect(await story.paceline(['tasks', 'web'])).toMatch(/healthy +failing: exit code 1/);

  await story.crashScheduler();
  expect(await serving()).toEqual(['api']);
  expect(await story.paceline(['why', 'web'])).toContain('last got exit code 1');
  writeFileSync(flag, '');
  await eventually(serving).toEqual(['api', 'web']);
  expect(await story.tasks()).toMatchObject([{ taskId, state: 'running', readiness: 'passing' }]);
});

test('a readiness command that dies of a signal fails the check, and not the task', async () => {
  const story = await begin();
  await story.scheduler.submit(story.web({ readiness: { command: 'kill -KILL $$', delay: '0s', interval: '100ms' } }));
  await eventually(() => story.tasks()).toMatchObject([{ state: 'running', readinessFault: 'exit code 137' }]);
});
