import { expect, test } from 'vitest';
import { setUp, task } from './harness.js';

const HTTP = { type: 'HTTP', http: { port: 31000 } };

function launch(fields, options) {
  const world = setUp(options);
  const framework = world.join();
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', 'sleep infinity', fields)]);
  const codes = () => framework.drain().map(({ check_status }) => check_status.http.status_code ?? 'empty');
  return { ...world, framework, codes };
}

test('a fault sets the result of a check, which is reported once and outlasts a failover', () => {
  const { faults, framework, codes, join } = launch({ check: HTTP }, { behaviour: () => ({ check: 'fail' }) });
  expect(codes()).toEqual(['empty', 'empty', 503]);
  for (const result of ['pass', 'pass', 'empty']) faults.setCheck({ taskId: 't', result });
  faults.setCheck({ taskId: 't', result: 'pass', code: 204 });
  expect(codes()).toEqual([200, 'empty', 204]);

  faults.failover();
  const next = join({ id: framework.id });
  next.call('RECONCILE', { tasks: [] });
  expect(next.drain()).toMatchObject([{ check_status: { http: { status_code: 204 } } }]);
});

test('the fault refuses a task without a check', () => {
  expect(() => launch({}).faults.setCheck({ taskId: 't', result: 'pass' })).toThrow('has no check running');
});

test('the Docker executor aborts on a task with a check', () => {
  const { framework } = launch({ check: HTTP, container: { type: 'DOCKER', docker: { image: 'web' } } });
  expect(framework.story()).toEqual(['STARTING', 'RUNNING', 'FAILED EXECUTOR_TERMINATED']);
});
