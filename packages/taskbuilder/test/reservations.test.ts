import { describe, expect, it } from 'vitest';
import { needOf } from '@paceline/taskbuilder';
import { builderOf, codeOf, launch, offer, ports, scalar, STATIC, tasksOf } from './offers.js';

const MIXED = [scalar('cpus', 2), scalar('cpus', 2, STATIC), ports([[200, 201]]), ports([[100, 101]], STATIC)];
const TASK = { resources: { cpus: 1 }, command: 'true', ports: [{ name: 'http' }] };
const reservedIn = ({ resources }) => resources.map(({ reservations }) => Boolean(reservations));

describe.each([
  ['reserved', 200],
  ['unreserved', 100],
] as const)('a task that keeps to %s resources', (reservations, otherPort) => {
  const spec = { ...TASK, reservations };
  const isReserved = reservations === 'reserved';

  it('takes no others, and fits as often as its room says', () => {
    const { builder, add } = builderOf(MIXED);
    expect(builder.room().countFits(needOf(spec))).toBe(2);
    expect([add(spec), add(spec)].flatMap(reservedIn)).toEqual(Array(4).fill(isReserved));
    expect(builder.room().shortages(needOf(spec))).toMatchObject([
      { resource: 'cpus', part: reservations },
      { resource: 'ports' },
    ]);
    expect(codeOf(() => add(spec))).toBe('not-enough-resources');
  });

  it('does not pass through a static port of the other part', () => {
    const { builder, add } = builderOf(MIXED);
    const fixed = { ...spec, ports: [{ name: 'http', port: otherPort }] };
    expect(builder.room().countFits(needOf(fixed))).toBe(0);
    expect(codeOf(() => add(fixed))).toBe('port-not-offered');
  });

  it('gets its part although other tasks come first in the launch', () => {
    const { call, failures } = launch(
      [offer(MIXED)],
      [
        { spec: TASK, instances: [0, 1] },
        { spec, instances: [2, 3] },
      ],
    );
    expect(failures).toEqual([]);
    expect(tasksOf(call).flatMap(reservedIn)).toEqual([...Array(4).fill(!isReserved), ...Array(4).fill(isReserved)]);
  });
});
