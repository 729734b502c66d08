import { AgentDirectory, OfferPool, totalResources } from '@paceline/core';
import { describe, expect, it } from 'vitest';
import { ports, received, scalar } from './messages.js';

const labelled = (...labels) => ({ type: 'DYNAMIC', role: 'prod', labels: { labels } });
const MARATHON = labelled({ key: 'marathon_framework_id', value: 'F0' }, { key: 'marathon_task_id', value: 'db.1' });
const TEAM = labelled({ key: 'team' });

it.each([
  [{ reservations: [MARATHON] }, [], false],
  [{ role: 'prod', reservation: { labels: MARATHON.labels } }, [], false],
  [{ reservations: [MARATHON] }, ['marathon_task_id'], true],
  [{ reservations: [MARATHON] }, ['marathon_task_id=db.1'], true],
  [{ reservations: [MARATHON] }, ['marathon_task_id=db', 'marathon', 'db.1'], false],
  [{ reservations: [labelled()] }, [], true],
  [{ reservations: [MARATHON, labelled()] }, [], false],
  [{ reservations: [TEAM, MARATHON] }, ['team'], false],
  [{ reservations: [MARATHON, TEAM] }, ['team'], true],
  [{ reservations: [TEAM], disk: { persistence: { id: 'data' } } }, ['team'], false],
])('counts a reservation only if it has no labels or a listed one (%#)', (kind, reservationLabels, isCounted) => {
  const { resources } = received('O1', 'S1', [scalar('disk', 1, kind)]).message;
  expect(totalResources(resources, { reservationLabels }).scalarsMilli.has('disk')).toBe(isCounted);
});

describe.each([
  [undefined, 6000, [[31_000, 31_004]]],
  [['marathon_task_id'], 8000, [[31_000, 31_009]]],
])('with the labels %j', (reservationLabels, cpusMilli, usablePorts) => {
  const theirs = { reservations: [MARATHON] };
  const resources = [
    scalar('cpus', 2, theirs),
    scalar('cpus', 6),
    ports(31_000, 31_004),
    { ...ports(31_005, 31_009), ...theirs },
  ];
  const offer = received('O1', 'S1', resources);
  const capacity = { scalarsMilli: new Map([['cpus', cpusMilli]]), revocableCpusMilli: 0, ports: usablePorts };

  it('offers and agents count what can be used, and an agent still knows all its ports', () => {
    const offered = new OfferPool({ holdMs: 1, reservationLabels }).add(offer, 0).resources;
    expect(offered).toMatchObject(capacity);

    const byOffer = new AgentDirectory(undefined, { reservationLabels });
    byOffer.noteOffer(offer.message, offered);
    const byMaster = new AgentDirectory(undefined, { reservationLabels });
    const agent_info = { id: { value: 'S1' }, hostname: 'host' };
    byMaster.sync({ agents: [{ agent_info, active: true, total_resources: offer.message.resources }] });
    for (const agents of [byOffer, byMaster]) {
      expect(agents.get('S1')).toMatchObject({ capacity, ports: [[31_000, 31_009]] });
    }
  });
});
