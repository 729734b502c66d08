import { expect, test } from 'vitest';
import { surveyFailures } from '../../src/server/api/v1/failure-survey.js';

/** Every instance has failed. `messages` are those of the tasks that the history has, one for each instance from 0. */
async function causesOf(failed: number, messages: string[]) {
  const tasks = messages.map((message, instance) => {
    return { run: 10_000 - instance, instance, execution: 1, hostname: 'ash', status: { state: 'failed', message } };
  });
  const listTasks = async ({ beforeRun = Infinity, limit }) =>
    tasks.filter(({ run }) => run < beforeRun).slice(0, limit);
  const { causes } = await surveyFailures(
    { listTasks },
    { execution: 1, failed, flags: () => new Uint8Array(failed).fill(1) },
  );
  return causes.filter(({ instances }) => instances > 0);
}

test('causes that differ only in sizes or ids are one, and exit statuses are told apart', async () => {
  const limits = ['Used: 41MB in 3f2a-9c\n\ncache 12', 'Used: 57MB in 77b1-0d\n\nrss 40'];
  const causes = await causesOf(4, [...limits, 'Command exited with status 1', 'Command exited with status 2']);
  expect(causes.map(({ cause, instances }) => [cause, instances])).toEqual([
    ['Used: 41MB in 3f2a-9c', 2],
    ['Command exited with status 1', 1],
    ['Command exited with status 2', 1],
  ]);
});

test('instances without history and causes beyond the fiftieth are still counted', async () => {
  const causes = await causesOf(
    6007,
    Array.from({ length: 6000 }, (_, at) => `Exited with status ${at % 60}`),
  );
  expect(causes).toHaveLength(52);
  expect(causes.slice(0, 2)).toMatchObject([
    { id: 'pruned', instances: 7 },
    { id: 'others', instances: 1000 },
  ]);
});
