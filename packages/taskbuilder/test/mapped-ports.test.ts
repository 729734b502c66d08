import { v1 } from '@paceline/mesos/codec';
import { expect, it } from 'vitest';
import { buildBatch, needOf, Room, TaskBuilder } from '../src/index.js';
import { offer, PLENTY } from './offers.js';

const offered = v1.Offer.encode(v1.Offer.fromObject(offer(PLENTY))).finish();
const { remaining } = new TaskBuilder([offered]);
const ON_OFFER = remaining.ports[0][0];
const specOf = (port, container) => ({
  resources: { cpus: 1 },
  ports: [{ name: 'http', port }],
  container: { type: 'docker', image: 'app', networkName: 'net', ...container },
});

it.each(['bridge', 'user'])('waits for a fixed port that Docker is to map into a %s network', (network) => {
  const spec = specOf(80, { network });
  const builder = new TaskBuilder([offered]);
  for (const room of [new Room(remaining), builder.room()]) {
    expect(room.countFits(needOf(spec))).toBe(0);
    expect(room.shortages(needOf(spec))).toEqual([{ resource: 'port 80', needed: 1, available: 0 }]);
  }
  expect(() => builder.build(spec, { taskId: 'web-0-1' })).toThrow('Port 80 is not in the offers');
  const groups = [{ spec: 0, instances: [0], firstRun: 1 }];
  const { launches } = buildBatch({
    frameworkId: 'f',
    naming: {},
    specs: [{ hash: network, job: 'web', spec }],
    launches: [{ offers: [offered], agentPorts: remaining.ports, refuseSeconds: 1, groups }],
  });
  expect(launches[0].failures).toMatchObject([{ code: 'port-not-offered' }]);
});

it.each([
  [ON_OFFER, { network: 'bridge' }],
  [80, { network: 'host' }],
  [80, { network: 'bridge', type: 'mesos' }],
])('builds a task with the fixed port %i and %j', (port, container) => {
  const spec = specOf(port, container);
  const builder = new TaskBuilder([offered], { staticPorts: [port] });
  expect(builder.room().countFits(needOf(spec))).toBe(1);
  expect(builder.build(spec, { taskId: 'web-0-1' }).ports).toEqual({ http: port });
});
