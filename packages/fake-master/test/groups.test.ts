import { expect, onTestFinished, test } from 'vitest';
import { Framework } from '@paceline/mesos-kit/framework';
import { startFakeMaster } from '../src/index.js';
import { brief, scalar, setUp, task } from './harness.js';

function groupOf(framework, tasks) {
  const resources = [scalar('cpus', 0.1), scalar('mem', 32), scalar('disk', 10)];
  const executor = { type: 'DEFAULT', executor_id: { value: 'pod' }, framework_id: framework.id, resources };
  return { type: 'LAUNCH_GROUP', launch_group: { executor, task_group: { tasks } } };
}

function simulate(commands, options) {
  const world = setUp(options);
  const framework = world.join();
  const offer = framework.offer();
  const tasks = Object.entries(commands).map(([id, command]) => task(offer, id, command));
  framework.accept(offer, [groupOf(framework, tasks)]);
  const after = (ms) => {
    world.clock.advance(ms);
    return framework.drain().map((status) => `${status.task_id.value} ${brief(status)}`);
  };
  return { ...world, framework, after };
}

test("the others' ends overtake that of a member whose updates are late", () => {
  const { after, faults, framework } = simulate({ a: 'sleep infinity', b: 'sleep infinity' });
  after(0);
  faults.delayUpdates({ taskId: 'b', delayMs: 500 });
  faults.endTask({ taskId: 'b' });
  expect(after(0)).toEqual(['a KILLING', 'a KILLED']);
  expect(framework.take('FAILURE')).toEqual([]);
  expect(after(500)).toEqual(['b FAILED']);
  expect(framework.take('FAILURE')).toMatchObject([{ executor_id: { value: 'pod' }, status: 0 }]);
});

test('the ledger counts a main task and its sidecar as one instance', () => {
  const { after, model } = simulate({ 'web-0-7': 'true', 'web-0-7.1': 'true' });
  after(0);
  expect(model.ledger.counts).toMatchObject({ launches: 2, instancesLaunched: 1, untrackedLaunches: 0 });
});

test("a late member's own updates keep their order", () => {
  const behaviour = ({ taskId }) => ({ updateDelayMs: taskId === 'a' ? 100 : 0 });
  const { after, faults } = simulate({ a: 'sleep 0.01', b: 'true' }, { behaviour });
  faults.delayUpdates({ taskId: 'a', delayMs: 0 });
  expect(after(0)).toEqual(['b STARTING', 'b RUNNING', 'b FINISHED']);
  expect(after(100)).toEqual(['a STARTING', 'a RUNNING', 'a FINISHED']);
});

test('a group is staging for as long as its slowest member, and one kill then ends all', () => {
  const behaviour = ({ taskId }) => ({ startDelayMs: taskId === 'b' ? 1000 : 0 });
  const { after, framework } = simulate({ a: 'true', b: 'true' }, { behaviour });
  expect(after(500)).toEqual([]);
  framework.call('KILL', { task_id: { value: 'a' } });
  expect(after(1000)).toEqual(['a KILLED TASK_KILLED_DURING_LAUNCH', 'b KILLED TASK_KILLED_DURING_LAUNCH']);
});

test('real members share a PARENT volume, and their agent lists their containers', async () => {
  const master = await startFakeMaster({ execute: true });
  onTestFinished(() => master.close());
  const framework = new Framework(master.url);
  await framework.subscribe();
  const offer = await framework.offer(30_000);
  const sharing = (container_path) => {
    const source = { type: 'SANDBOX_PATH', sandbox_path: { type: 'PARENT', path: 'shared' } };
    return { container: { type: 'MESOS', volumes: [{ container_path, mode: 'RW', source }] } };
  };
  const tasks = [
    task(offer, 'writer', 'touch var/out/file; sleep 60', sharing('var/out')),
    task(offer, 'reader', 'until test -e in/file; do sleep 0.05; done', sharing('in')),
  ];
  await framework.call('ACCEPT', { offer_ids: [offer.id], operations: [groupOf(framework, tasks)] });
  expect((await framework.follow('reader', undefined, 30_000)).at(-1).state).toBe('TASK_FINISHED');

  const { container_id } = (await framework.status('writer')).container_status;
  const response = await fetch(`http://127.0.0.1:${offer.url.address.port}/api/v1`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ type: 'GET_CONTAINERS', get_containers: { show_nested: true } }),
  });
  expect((await response.json()).get_containers.containers).toMatchObject([
    { executor_id: { value: 'pod' }, container_id: container_id.parent, resource_statistics: { cpus_soft_limit: 0.6 } },
    { container_id, resource_statistics: { cpus_soft_limit: 0.5 } },
  ]);
});
