// Each test breaks the scheduler in one way, to show that the referee's rules for preemption can fail.
import type { EngineOptions } from '@paceline/engine';
import { expect, test } from 'vitest';
import { World } from '../world/world.js';

function ignoringVictimRate(options: EngineOptions) {
  return { ...options, settings: { ...options.settings, preemptionsPerMinute: Infinity } };
}

function losingStops(options: EngineOptions) {
  const commit = options.store.commit.bind(options.store);
  options.store.commit = (writes) =>
    commit(writes.filter((write) => write.type !== 'statuses' || write.status.stop?.cause !== 'preempted'));
  return options;
}

/** A new term takes the jobs that it finds to have these keys. */
const misreading = (keys: object) => (options: EngineOptions) => {
  const load = options.store.load.bind(options.store);
  options.store.load = async () => {
    const stored = await load();
    return { ...stored, versions: stored.versions.map((one) => ({ ...one, spec: { ...one.spec, ...keys } })) };
  };
  return options;
};

const ANY_NUMBER = { disruption: { maxUnavailable: 8 } };

test.each([
  ['too many victims in a minute', ignoringVictimRate, {}, 4, '4 tasks were preempted in one minute'],
  ['a victim whose stop is not stored', losingStops, {}, 1, 'is a victim, and was not stopped'],
  ['a passed disruption budget', misreading(ANY_NUMBER), { disruption: {} }, 2, 'passed the disruption budget of low'],
  ['a victim that is too young', misreading(ANY_NUMBER), { disruption: { minRuntime: '1h' } }, 1, 'its minRuntime'],
  ['a victim that is not preemptible', misreading({ preemptible: true }), { preemptible: false }, 1, 'had no right'],
  ['a victim of equal priority', misreading({ priority: 0 }), { priority: 10 }, 1, 'had no right'],
])('the referee catches %s', async (_fault, sabotage, fields, cpus, breach) => {
  const world = await World.start({ agents: 1, sabotage, settings: { preemption: 'all', preemptionsPerMinute: 3 } });
  await world.deploy({ name: 'low', instances: 8, preemptible: true, ...ANY_NUMBER, ...fields });
  await world.crashAndRestart();
  await world.submit({ priority: 10, resources: { cpus, mem: 64 } });
  await expect(world.run(60_000)).rejects.toThrow(breach);
});
