import { Random } from '@paceline/fake-master';
import { expect, test } from 'vitest';
import { SizeTally } from '../src/harness/master-size-tally.js';
import { sizeOfTask } from '../src/harness/task-size.js';

test('tasks that share resources are counted as if each were measured', () => {
  const random = new Random(1);
  const shared = ['cpus', 'mem'].flatMap((name) => [1, 2].map((value) => ({ name, scalar: { value } })));
  const tally = new SizeTally();
  const expected = {};
  for (let count = 0; count < 500; count++) {
    const task = { resources: Array.from({ length: random.between(0, 3) }, () => random.oneOf(shared)) };
    tally.add(task);
    expected[sizeOfTask(task)] = (expected[sizeOfTask(task)] ?? 0) + 1;
  }
  expect(tally.read()).toEqual(expected);
});
