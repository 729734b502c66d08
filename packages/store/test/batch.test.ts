import { Random } from '@paceline/fake-master';
import { expect, it } from 'vitest';
import { toBatch } from '../src/batch.js';
import { taskDecoder } from '../src/launch-rows.js';
import { launches, RUNNING, runsFrom, statuses, task } from './records.js';

it('gives the fewest ranges that hold the runs, in whatever order and however often they come', () => {
  const random = new Random(1);
  for (let round = 0; round < 500; round++) {
    const stretch = () => runsFrom(random.between(0, 40), random.oneOf([1, 1, 2, 9]));
    const runs = Array.from({ length: random.between(1, 12) }, stretch).flat();
    const isBound = (run) => runs.includes(run) !== runs.includes(run - 1);
    const [[, , bounds]] = toBatch([statuses(runs, RUNNING)]).changes;
    expect(bounds, `round ${round}`).toEqual(runsFrom(0, 60).filter(isBound));
  }
});

it('gives back every instance and port, whether or not they are consecutive', () => {
  const random = new Random(2);
  for (let round = 0; round < 300; round++) {
    const [count, portsEach] = [random.oneOf([1, 2, 3, 50, 70]), random.between(0, 3)];
    const tasks = runsFrom(0, count).map((run, at) =>
      task(run, {
        instance: 7 + at,
        ports: Array.from({ length: portsEach }, (_, port) => 80 + at * portsEach + port),
      }),
    );
    const odd = random.oneOf(tasks);
    const { ports } = odd;
    const changes = [{}, { instance: 0 }, { ports: [] }, { ports: [...ports, 9] }, { ports: [...ports].reverse() }];
    Object.assign(odd, random.oneOf(changes));

    const read = toBatch([{ type: 'launches', tasks, status: RUNNING }]).launches.flatMap(
      ([firstRun, lastRun, jobId, , , body, status]) =>
        taskDecoder()([firstRun, jobId, body, `0 ${lastRun - firstRun + 1} ${status}`, null]),
    );
    expect(read, `round ${round}`).toEqual(tasks.map((launched) => ({ ...launched, status: RUNNING })));
  }
});

it('gives launches of different lengths different bodies, by which a clash is told from a repeat', () => {
  const bodyOf = (count) => toBatch([launches(runsFrom(0, count), { ports: [] })]).launches[0][5];
  expect(bodyOf(10)).not.toBe(bodyOf(11));
});
