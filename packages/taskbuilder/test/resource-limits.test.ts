import { expect, it } from 'vitest';
import { buildOne, launch, offer, PLENTY, SMALL_TASK, tasksOf } from './offers.js';

it('sends limits with every task, and takes only the resources', () => {
  const spec = { ...SMALL_TASK, resourceLimits: { cpus: 'unlimited', mem: 1e6 } };
  const tasks = [buildOne(spec), ...tasksOf(launch([offer(PLENTY)], [{ spec, instances: [0, 1] }]).call)];
  const expected = { limits: { cpus: { value: Infinity }, mem: { value: 1e6 } }, resources: buildOne().resources };
  expect(tasks).toMatchObject([expected, expected, expected]);
  expect(buildOne()).not.toHaveProperty('limits');
});

it.each([
  [{ mem: 64 }, false],
  [undefined, undefined],
])('gives all members of a pod cgroups of their own only if one has limits (%j)', (resourceLimits, isShared) => {
  const spec = { ...SMALL_TASK, sidecars: [{ name: 'log', ...SMALL_TASK, resourceLimits }] };
  const { call } = launch([offer(PLENTY)], [{ spec, instances: [0] }]);
  const { tasks } = call.accept.operations[0].launch_group.task_group;
  expect(tasks.map(({ container }) => container?.linux_info?.share_cgroups)).toEqual([isShared, isShared]);
  expect(tasks.map(({ limits }) => limits?.mem.value)).toEqual([undefined, resourceLimits?.mem]);
});

it.each([
  [{ resourceLimits: { cpus: 0.5 } }, 'at least resources.cpus'],
  [{ resourceLimits: { mem: Infinity } }, 'must be "unlimited"'],
  [{ resourceLimits: { disk: 5 } }, 'must be "cpus" or "mem"'],
  [{ resources: { cpus: 1 }, resourceLimits: { mem: 64 } }, 'needs resources.mem'],
])('refuses %j', (changes, message) => expect(() => buildOne(changes)).toThrow(message));
