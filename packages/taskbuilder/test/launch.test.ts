import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { v1 } from '@paceline/mesos/codec';
import { buildBatch, TaskBuilder } from '@paceline/taskbuilder';
import { scenario, SEED } from './arbitraries.js';
import {
  batchOf,
  builderOf,
  callJson,
  codeOf,
  decodeBatch,
  encodeOffer,
  launch,
  offer,
  PLENTY,
  scalar,
  SMALL_TASK,
  tasksOf,
} from './offers.js';

const idsOf = (call) => tasksOf(call).map((task) => task.task_id.value);
const ONE_TASK = [{ spec: SMALL_TASK, instances: [0] }];

describe('a launch', () => {
  it("pools an agent's offers into one ACCEPT with one LAUNCH, and every task names the agent", () => {
    const offers = [offer([scalar('cpus', 1.5)]), offer([scalar('cpus', 0.5), scalar('mem', 64)], { id: 'O2' })];
    const task = { agent_id: { value: 'S1' }, resources: [scalar('cpus', 1), scalar('mem', 32)] };
    expect(launch(offers, [{ spec: SMALL_TASK, instances: [0, 1] }]).call).toMatchObject({
      type: 'ACCEPT',
      framework_id: { value: 'F1' },
      accept: {
        offer_ids: [{ value: 'O1' }, { value: 'O2' }],
        operations: [{ type: 'LAUNCH', launch: { task_infos: [task, task] } }],
        filters: { refuse_seconds: 2 },
      },
    });
  });

  it('fails with a typed error when there is no offer', () => {
    expect(codeOf(() => new TaskBuilder([]))).toBe('no-offer');
    expect(launch([], ONE_TASK)).toMatchObject({ call: undefined, failures: [{ task: 0, code: 'no-offer' }] });
  });

  it.each([
    ['different agents', { id: 'O2', agentId: 'S2' }],
    ['different roles', { id: 'O2', allocation_info: { role: 'other' } }],
    ['given twice', {}],
  ])('refuses offers that Mesos would not combine: %s', (message, second) => {
    const { failures } = launch([offer(PLENTY), offer(PLENTY, second)], ONE_TASK);
    expect(failures).toEqual([{ task: 0, code: 'invalid-offers', message: expect.stringContaining(message) }]);
  });

  it('refuses an offer that is cut off, or no offer at all', () => {
    const whole = encodeOffer(offer(PLENTY));
    for (const bad of [whole.subarray(0, whole.length - 1), Buffer.from('{"id":1}'), Buffer.alloc(0), {}, null]) {
      expect(codeOf(() => new TaskBuilder([bad]))).toBe('invalid-offers');
    }
  });

  it('goes ahead without the tasks that cannot be built', () => {
    const changes = [{}, { resources: { cpus: 1000 } }, { command: undefined }, { ports: 7 }, {}];
    const groups = changes.map((change, instance) => ({ spec: { ...SMALL_TASK, ...change }, instances: [instance] }));
    const { call, failures } = launch([offer(PLENTY)], groups);
    expect(idsOf(call)).toEqual(['web-0-1000', 'web-4-5000']);
    expect(failures).toMatchObject([
      { task: 1, code: 'not-enough-resources' },
      { task: 2, code: 'invalid-task' },
      { task: 3, code: 'invalid-task' },
    ]);
  });

  it('yields no call when no task can be built, so its offers can stay held, and the next launch is unharmed', () => {
    const batch = batchOf([offer(PLENTY)], ONE_TASK);
    const [good] = batch.launches;
    const hopeless = { ...good, offers: [encodeOffer(offer([]))] };
    const noSuchSpec = { ...good, groups: [{ spec: 9, instances: [0], firstRun: 1 }] };
    const noSuchInstance = { ...good, groups: [{ spec: 0, instances: [-1, 0.5], firstRun: 1 }] };
    const built = decodeBatch(buildBatch({ ...batch, launches: [hopeless, good, noSuchSpec, noSuchInstance, good] }));
    expect(built.map(({ call }) => call && idsOf(call))).toEqual([
      undefined,
      ['web-0-1000'],
      undefined,
      undefined,
      ['web-0-1000'],
    ]);
  });

  it('never changes its inputs', () => {
    const property = fc.property(scenario, ({ batch }) => {
      const before = JSON.stringify(batch);
      buildBatch(batch);
      const { offers, agentPorts } = batch.launches[0];
      codeOf(() => new TaskBuilder(offers, { agentPorts }).build(batch.specs[0].spec, { taskId: 'web-0-1' }));
      expect(JSON.stringify(batch)).toBe(before);
    });
    fc.assert(property, { seed: SEED, numRuns: 50 });
  });
});

describe('a builder', () => {
  it('takes an offer as bytes, as a message, or as it came in an event', () => {
    const bytes = encodeOffer(offer(PLENTY));
    const message = v1.Offer.decode(bytes);
    for (const input of [bytes, message, { message, bytes }]) {
      expect(new TaskBuilder([input]).remaining.ports).toEqual([[31_000, 31_099]]);
    }
  });

  it('sends changes that the caller made to a built task', () => {
    const { builder } = builderOf();
    builder.build(SMALL_TASK, { taskId: 'web-0-1' }).taskInfo.name = 'renamed';
    const call = callJson(builder.encodeAccept());
    expect(tasksOf(call)).toMatchObject([{ name: 'renamed' }]);
    expect(call.accept.filters).toEqual({ refuse_seconds: 5 });
  });

  it('declines its offers when nothing was built', () => {
    expect(callJson(builderOf().builder.encodeAccept({ refuseSeconds: 0 })).accept).toEqual({
      offer_ids: [{ value: 'O1' }],
      filters: { refuse_seconds: 0 },
    });
  });
});
