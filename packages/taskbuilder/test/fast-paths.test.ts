import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { v1 } from '@paceline/mesos/codec';
import { buildBatch, formatTaskId, TaskBuilder } from '@paceline/taskbuilder';
import { SpecCache } from '../src/spec-cache.js';
import { resolveNaming } from '../src/task-id.js';
import { Blank } from '../src/wire/blank.js';
import { scenario, SEED } from './arbitraries.js';
import {
  batchOf,
  callJson,
  codeOf,
  decodeBatch,
  encodeOffer,
  offer,
  PLENTY,
  scalar,
  SMALL_TASK,
  tasksOf,
} from './offers.js';
import { referenceBatch } from './reference-builder.js';

function expectSameAsReference(batch) {
  const built = decodeBatch(buildBatch(batch));
  const withoutMessages = built.map((launch) => ({
    ...launch,
    failures: launch.failures.map(({ task, code }) => ({ task, code })),
  }));
  expect(withoutMessages).toEqual(referenceBatch(batch));
  return built;
}

describe('the fast paths equal the plain reference builder', () => {
  it('when a template is recorded, and when it is replayed for other offers', () => {
    const seen = { built: 0, failed: 0 };
    const property = fc.property(scenario, scenario, ({ batch }, other) => {
      const [launch] = batch.launches;
      const launches = [launch, { ...launch, offers: other.batch.launches[0].offers }, launch];
      const [first] = expectSameAsReference({ ...batch, launches });
      seen.built += tasksOf(first.call).length;
      seen.failed += first.failures.length;
    });
    fc.assert(property, { seed: SEED, numRuns: 250 });
    expect(seen.built).toBeGreaterThan(250);
    expect(seen.failed).toBeGreaterThan(50);
  });

  it('when tasks are built one at a time', () => {
    const property = fc.property(scenario, ({ batch, groups: [{ spec, job, instances, firstRun }] }) => {
      const launch = { ...batch.launches[0], groups: batch.launches[0].groups.slice(0, 1) };
      const builder = new TaskBuilder(launch.offers, { ...batch.naming, agentPorts: launch.agentPorts });
      const failures = instances
        .map((instance, task) => {
          const taskId = formatTaskId(job, instance, firstRun + task);
          return { task, code: codeOf(() => builder.build(spec, { taskId })) };
        })
        .filter(({ code }) => code !== 'no error');
      const [expected] = referenceBatch({ ...batch, launches: [launch] });
      expect(failures).toEqual(expected.failures);
      if (expected.call) expect(callJson(builder.encodeAccept(launch))).toEqual(expected.call);
    });
    fc.assert(property, { seed: SEED, numRuns: 200 });
  });

  it('when the specs are given as JSON', () => {
    const property = fc.property(scenario, ({ batch }) => {
      const specs = batch.specs.map((entry) => ({ ...entry, hash: 'json', spec: JSON.stringify(entry.spec) }));
      expect(decodeBatch(buildBatch({ ...batch, specs }))).toEqual(expectSameAsReference(batch));
    });
    fc.assert(property, { seed: SEED, numRuns: 40 });
    for (const spec of ['{', 'null', '{}']) {
      const batch = batchOf([offer(PLENTY)], [{ spec: SMALL_TASK, instances: [0] }]);
      const { launches } = buildBatch({ ...batch, specs: [{ hash: 'json', job: 'web', spec }] });
      expect(launches[0].failures).toMatchObject([{ code: 'invalid-task' }]);
    }
  });

  it('when a spec has more shapes than templates are kept', () => {
    const instances = Array.from({ length: 48 }, (_, index) => 10 ** (index % 16));
    expectSameAsReference(batchOf([offer(PLENTY)], [{ spec: SMALL_TASK, instances }]));
  });

  it('when the naming changes under the same hash', () => {
    for (const naming of [{}, { labelPrefix: 'a' }, { executorIdPrefix: 'b' }, { executorName: 'c' }, {}]) {
      const spec = { ...SMALL_TASK, executor: { type: 'custom' } };
      expectSameAsReference(batchOf([offer(PLENTY)], [{ spec, instances: [0] }], { naming }));
    }
  });

  it('when a hash comes again with another spec, or with one that was changed in place', () => {
    const env = { DAY: 'mon' };
    const groups = ['old', 'new'].map((command) => ({ spec: { ...SMALL_TASK, command, env }, instances: [0] }));
    for (const day of ['mon', 'tue']) {
      env.DAY = day;
      for (const some of [groups.slice(0, 1), groups, groups.slice(1), groups.slice(0, 1)]) {
        const batch = batchOf([offer(PLENTY)], some);
        expectSameAsReference({ ...batch, specs: batch.specs.map((entry) => ({ ...entry, hash: 'same' })) });
      }
    }
  });

  it('when a task is megabytes long', () => {
    const spec = { ...SMALL_TASK, env: { BIG: 'x'.repeat(2 ** 21) }, launchEnv: { ID: 'taskId' } };
    expectSameAsReference(batchOf([offer(PLENTY)], [{ spec, instances: [0, 1] }]));
  });

  it('when there are more kinds of resource than are remembered', () => {
    const reservedFor = (principal) => ({ reservations: [{ type: 'DYNAMIC', role: 'prod', principal }] });
    const batch = batchOf([], [{ spec: { ...SMALL_TASK, resources: { cpus: 1 } }, instances: [0] }]);
    const launches = Array.from({ length: 4200 }, (_, index) => ({
      ...batch.launches[0],
      offers: [encodeOffer(offer([scalar('cpus', 1, reservedFor(`p${index}`))]))],
    }));
    const principals = decodeBatch(buildBatch({ ...batch, launches })).map(
      ({ call }) => tasksOf(call)[0].resources[0].reservations[0].principal,
    );
    expect(principals).toEqual(launches.map((_, index) => `p${index}`));
  });
});

describe('speed tricks', () => {
  it('write numbers as String does', () => {
    const blank = new Blank();
    const start = fc.oneof(
      fc.nat(1000),
      fc.maxSafeNat(),
      fc.nat(9_000_000).map((billions) => billions * 1e9),
    );
    const property = fc.property(start, (middle) => {
      for (let value = Math.max(0, middle - 12); value < Math.min(middle + 12, 2 ** 53); value++) {
        blank.setDecimal(value);
        expect(blank.bytes.toString('ascii', 0, blank.end)).toBe(String(value));
      }
    });
    fc.assert(property, { seed: SEED, numRuns: 300 });
  });

  it('keep a compiled spec until the cache is full', () => {
    const cache = new SpecCache(10_000);
    const compile = (hash) => cache.compile({ hash, job: 'web', spec: SMALL_TASK }, resolveNaming({}));
    const first = compile('first');
    expect(compile('first')).toBe(first);
    for (let index = 0; index < 100; index++) compile(`other ${index}`);
    expect(compile('first')).not.toBe(first);
  });

  it('keep the fields of an offered resource that a later Mesos added', () => {
    const unknownField = Buffer.from([0xa2, 0x06, 3, ...Buffer.from('new')]);
    const cpus = Buffer.concat([v1.Resource.encode(v1.Resource.fromObject(scalar('cpus', 2))).finish(), unknownField]);
    const batch = batchOf([], [{ spec: { ...SMALL_TASK, resources: { cpus: 1 } }, instances: [0] }]);
    batch.launches[0].offers = [Buffer.concat([encodeOffer(offer([])), Buffer.from([0x2a, cpus.length]), cpus])];
    expect(Buffer.from(buildBatch(batch).bytes).includes(unknownField)).toBe(true);
  });
});
