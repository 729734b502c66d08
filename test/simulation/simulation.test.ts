import type { EngineOptions } from '@paceline/engine';
import type { Write } from '@paceline/planner';
import { describe, expect, test } from 'vitest';
import { playStory } from './story.js';

const SEEDS_PER_TEST = 20;
const firstSeed = Number(process.env.SEED ?? 1);
const seedCount = Number(process.env.SEEDS ?? (process.env.SEED ? 1 : 100));

for (let from = firstSeed; from < firstSeed + seedCount; from += SEEDS_PER_TEST) {
  const to = Math.min(from + SEEDS_PER_TEST, firstSeed + seedCount) - 1;
  test(`seeds ${from} to ${to} keep every invariant, and settle`, { timeout: 300_000 }, async () => {
    for (let seed = from; seed <= to; seed++) expect((await playStory(seed)).referee.breaches).toEqual([]);
  });
}

test('a seed replays exactly', async () => {
  const [first, second] = [await playStory(7), await playStory(7)];
  expect(first.launched.length).toBeGreaterThan(0);
  expect(second.calls).toEqual(first.calls);
});

/** The engine is told that such commits are durable before they are. */
const answeringEarly = (type: Write['type']) => (options: EngineOptions) => {
  const { store } = options;
  const commit = store.commit.bind(store);
  let landed = Promise.resolve();
  store.commit = (writes) => {
    const before = landed;
    landed = landed.then(() => commit(writes)).catch(() => {});
    return writes.some((write) => write.type === type) &&
      writes.every((write) => write.type !== (type === 'launches' ? 'statuses' : 'launches'))
      ? before
      : landed;
  };
  return options;
};

/** Every term counts its runs from the same number. */
function forgettingRuns(options: EngineOptions) {
  const { store, clock } = options;
  const load = store.load.bind(store);
  store.load = async () => {
    const stored = await load();
    return { ...stored, scheduler: stored.scheduler && { ...stored.scheduler, lastRun: 0 } };
  };
  clock.wallMs = () => Date.UTC(2030, 0, 1);
  return options;
}

function forgettingBackoffs(options: EngineOptions) {
  const load = options.store.load.bind(options.store);
  options.store.load = async () => ({ ...(await load()), backoffs: [] });
  return options;
}

function forgettingLimits(options: EngineOptions) {
  const load = options.store.load.bind(options.store);
  options.store.load = async () => {
    const stored = await load();
    return { ...stored, pools: stored.pools.map(({ name }) => ({ name })) };
  };
  return options;
}

describe('the simulation catches', () => {
  test.each([
    ['an ack before the store', answeringEarly('statuses'), 'was acknowledged before it was stored'],
    ['an ACCEPT before the store', answeringEarly('launches'), 'left before its launch was stored'],
    ['a back-off that a restart forgets', forgettingBackoffs, 'was launched in its back-off'],
    ['a limit that a restart forgets', forgettingLimits, 'A launch passed the limit'],
    ['a reused task id', forgettingRuns, 'A task id was used twice'],
  ])('%s, within forty seeds', async (_fault, sabotage, breach) => {
    const playSome = async () => {
      for (let seed = 1; seed <= 40; seed++) {
        // One fault can break several invariants, and the referee stops at the first.
        await playStory(seed, sabotage).catch((error) => {
          if (error.message.includes(breach)) throw error;
        });
      }
    };
    await expect(playSome()).rejects.toThrow(breach);
  });
});
