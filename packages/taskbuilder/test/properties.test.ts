import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { addTotals, totalResources } from '@paceline/core';
import { validateAccept } from '@paceline/fake-master';
import { v1 } from '@paceline/mesos/codec';
import { buildBatch, formatTaskId, needOf, Room, TaskBuilder } from '@paceline/taskbuilder';
import { AGENT_PORTS, scenario, SEED } from './arbitraries.js';
import { overdrawn } from './ledger.js';
import { callJson, codeOf, decodeBatch, encodeOffer, launch, offerJson, tasksOf } from './offers.js';

const SEEDED = { seed: SEED, numRuns: 250 };
const offeredIn = (encoded) => totalResources(encoded.flatMap((bytes) => v1.Offer.decode(bytes).resources));

describe('for random offers and specs', () => {
  it("whatever is built passes the fake master's validation, which does refuse it on poorer offers", () => {
    let taskCount = 0;
    const property = fc.property(scenario, ({ offers, batch }) => {
      const { bytes } = buildBatch(batch);
      if (bytes.length === 0) return;
      expect(validateAccept(bytes, batch.launches[0].offers)).toEqual([]);
      const emptied = offers.map((offer) => encodeOffer({ ...offer, resources: [] }));
      const tasks = tasksOf(callJson(bytes));
      expect(validateAccept(bytes, emptied)).toHaveLength(tasks.length);
      taskCount += tasks.length;
    });
    fc.assert(property, SEEDED);
    expect(taskCount).toBeGreaterThan(250);
  });

  it('no reservation is overdrawn and no port is used twice', () => {
    const property = fc.property(scenario, ({ batch }) => {
      const offers = batch.launches[0].offers.map(offerJson);
      expect(overdrawn(offers, tasksOf(decodeBatch(buildBatch(batch))[0].call))).toEqual([]);
    });
    fc.assert(property, SEEDED);
  });

  it('resources are conserved: a task takes just what it asks for, and a failed build takes nothing', () => {
    const property = fc.property(scenario, ({ groups, batch }) => {
      const { offers, agentPorts } = batch.launches[0];
      const builder = new TaskBuilder(offers, { agentPorts });
      expect(builder.remaining).toEqual(offeredIn(offers));
      for (const { spec, job } of groups) {
        for (let instance = 0; instance < 3; instance++) {
          const before = builder.remaining;
          let resources = [];
          const taskId = formatTaskId(job, instance, 1);
          const code = codeOf(() => ({ resources } = builder.build(spec, { taskId }).taskInfo));
          const taken = totalResources(resources);
          expect(addTotals(builder.remaining, taken)).toEqual(before);
          if (code !== 'no error') continue;
          const asked = Object.entries(spec.resources).map(([name, value]) => [name, Math.round(value * 1000)]);
          const got = {
            ...Object.fromEntries(taken.scalarsMilli),
            ...(spec.revocable && { cpus: taken.revocableCpusMilli }),
          };
          expect(got).toEqual(Object.fromEntries(asked.filter(([, milli]) => milli > 0)));
        }
      }
    });
    fc.assert(property, SEEDED);
  });

  it('what a room admits is built, and one more task is not', () => {
    let admittedCount = 0;
    const property = fc.property(scenario, ({ offers, groups, batch }) => {
      const room = new Room(offeredIn(batch.launches[0].offers), {
        agentPorts: AGENT_PORTS,
        staticPortsInUse: new Set(),
      });
      const admitted = groups.map(({ spec, job }, index) => {
        const need = needOf(spec);
        const count = Math.min(room.countFits(need), index === groups.length - 1 ? 40 : 2);
        if (count > 0) room.take(need, count);
        admittedCount += count;
        return { spec, job, instances: [...Array(count).keys()] };
      });
      const options = { agentPorts: AGENT_PORTS };
      expect(launch(offers, admitted, options).failures).toEqual([]);

      const last = admitted.at(-1);
      const isFull = room.countFits(needOf(last.spec)) === 0;
      expect(room.shortages(needOf(last.spec)).length > 0).toBe(isFull);
      last.instances.push(last.instances.length);
      expect(launch(offers, admitted, options).failures).toHaveLength(isFull ? 1 : 0);
    });
    fc.assert(property, SEEDED);
    expect(admittedCount).toBeGreaterThan(500);
  });
});
