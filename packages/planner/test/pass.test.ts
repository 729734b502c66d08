import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { validateJob } from '@paceline/jobspec';
import { v1 } from '@paceline/mesos/codec';
import { submitJob } from '../src/commands/jobs.js';
import { settle } from '../src/events/settle.js';
import { Queue } from '../src/placement/queue.js';
import { setUp } from './fixture.js';

const job = fc.record({
  instances: fc.integer({ min: 1, max: 12 }),
  priority: fc.nat(1),
  placement: fc.constantFrom('pack', 'spread'),
  resources: fc.record({ cpus: fc.integer({ min: 1, max: 3 }) }),
  constraints: fc.subarray(
    [
      ['hostname', 'UNIQUE'],
      ['rack', 'MAX_PER', 3],
      ['rack', 'GROUP_BY'],
      ['rack', 'CLUSTER'],
      ['rack', 'UNLIKE', 'a'],
    ],
    { maxLength: 1 },
  ),
});

/** Every agent offers all that it has. Gives the tasks of each, in the order of their placing. */
function place(jobs: object[], racks: string[]): string[][] {
  const { owners } = setUp({ agents: racks.map((rack) => ({ rack })) });
  jobs.forEach((fields, at) =>
    submitJob(owners, validateJob({ name: `job${at}`, kind: 'batch', command: 'true', ...fields }), { actor: '' }),
  );
  racks.forEach((rack, at) => {
    const message = v1.Offer.fromObject({
      id: { value: `offer-${at}` },
      agent_id: { value: `agent-${at}` },
      hostname: `host-${at}`,
      attributes: [{ name: 'rack', type: 'TEXT', text: { value: rack } }],
      resources: Object.entries({ cpus: 8, mem: 4096 }).map(([name, value]) => ({ name, scalar: { value } })),
    });
    owners.cluster.addOffer({ message, bytes: new Uint8Array() });
  });
  owners.sweeps.advance();
  settle(owners);
  const placements = owners.placement.place({ share: 1000, limit: 1000 });
  return [...placements].map(([{ agent }, tasks]) => [agent.info.id, ...tasks.map(({ taskId }) => taskId)]);
}

test('filling an agent places what it would if it asked the whole queue again after each placement', () => {
  const racks = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 2, maxLength: 6 });
  const cases = fc.sample(fc.tuple(fc.array(job, { minLength: 2, maxLength: 8 }), racks), { seed: 1, numRuns: 60 });
  const quick = cases.map((given) => place(...given));
  const { first } = Queue.prototype;
  const spy = vi.spyOn(Queue.prototype, 'first').mockImplementation(function (sizes, accepts) {
    return first.call(this, sizes, accepts);
  });
  onTestFinished(() => spy.mockRestore());
  expect(cases.map((given) => place(...given))).toEqual(quick);
  expect(quick.flat(2).filter((id) => id.startsWith('job')).length).toBeGreaterThan(300);
});
