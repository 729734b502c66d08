import { AgentDirectory, NO_STORAGE, OfferPool, VOLUME_LABEL } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { expect, it } from 'vitest';
import { received, scalar } from './messages.js';

const labels = { [VOLUME_LABEL]: 'v1' };
const OURS = {
  reservations: [{ type: 'DYNAMIC', role: 'prod', labels: { labels: [{ key: VOLUME_LABEL, value: 'v1' }] } }],
};
const offer = received('O1', 'S1', [
  scalar('disk', 10),
  scalar('cpus', 0.5, OURS),
  scalar('disk', 5, OURS),
  scalar('disk', 100, { ...OURS, disk: { persistence: { id: 'v1' }, volume: { container_path: 'data', mode: 'RW' } } }),
  scalar('disk', 200, { disk: { source: { type: 'MOUNT', mount: { root: '/a' } } } }),
  scalar('disk', 300, { disk: { source: { type: 'PATH', path: { root: '/b' } } } }),
  scalar('disk', 400, { disk: { source: { type: 'RAW' } } }),
]);
const STORAGE = {
  volumes: [{ id: 'v1', path: 'data', type: 'root', sizeMiB: 100, role: 'prod', labels }],
  reservations: [{ role: 'prod', labels, scalarsMilli: new Map(Object.entries({ cpus: 500, disk: 5000 })) }],
  disks: [
    { type: 'mount', root: '/a', sizeMiB: 200, labels: {} },
    { type: 'path', root: '/b', sizeMiB: 300, labels: {} },
  ],
};

it("tells an offer's volumes, reservations and disks apart from its room, whatever labels are listed", () => {
  const pool = new OfferPool({ holdMs: 1, reservationLabels: [VOLUME_LABEL] });
  const { storage, resources } = pool.add(offer, 0);
  expect(storage).toEqual(STORAGE);
  expect(resources.scalarsMilli).toEqual(new Map([['disk', 10_000]]));
  expect(pool.add(received('O2', 'S1', [scalar('cpus', 1)]), 0).storage).toBe(NO_STORAGE);
});

it("learns an agent's storage and whether it gives feedback, and reports only changes", () => {
  const { AGENT_OPERATION_FEEDBACK, RESOURCE_PROVIDER } = v1.AgentInfo.Capability.Type;
  const seen: unknown[] = [];
  const agents = new AgentDirectory((_, after) => seen.push(after?.hasOperationFeedback));
  const both = [AGENT_OPERATION_FEEDBACK, RESOURCE_PROVIDER];
  for (const types of [[AGENT_OPERATION_FEEDBACK], both, both]) {
    const agent_info = { id: { value: 'S1' }, hostname: 'host' };
    const capabilities = types.map((type) => ({ type }));
    agents.sync({ agents: [{ agent_info, active: true, capabilities, total_resources: offer.message.resources }] });
  }
  expect(seen).toEqual([false, true]);
  expect(agents.get('S1')?.storage).toEqual(STORAGE);
});
