import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FleetManager, MemoryFleetStore, requestFleetStatus } from '../src/index.js';

const SEED = 20_211_221;
const MACHINES_AT = { RUNNING: 'up', STOPPED: 'down' };

/**
 * A manager's steps are the moments before and after each store call, and before, within and after
 * the handler. At step n the script may send a request, wake the manager, or make the step fail.
 * At `crashStep` the manager dies where it stands, and a new one takes over.
 */
async function play(script, crashStep) {
  const store = new MemoryFleetStore();
  const outcome = { machines: 'up', lastRequest: 'STOP_REQUESTED', crashedAt: undefined, lies: [], steps: 0 };
  await requestFleetStatus(store, 'STOP_REQUESTED');

  function startManager() {
    let isDead = false;
    let onDeath;
    const died = new Promise((resolve) => (onDeath = resolve));
    async function step(name) {
      if (isDead) return new Promise(() => {});
      const index = outcome.steps++;
      const action = script[index];
      if (action?.request) {
        // Noted in the order that requests complete: a wake's read can run beside the handler.
        await requestFleetStatus(store, action.request);
        outcome.lastRequest = action.request;
        if (action.wake) manager.wake();
      }
      if (index === crashStep) outcome.crashedAt = name;
      if (index === crashStep || action?.fault === 'crash') {
        isDead = true;
        onDeath();
      }
      if (isDead) return new Promise(() => {});
      if (action?.fault === 'error') throw new Error(`Failed ${name}`);
    }
    async function around(name, work) {
      await step(`before ${name}`);
      const result = await work();
      await step(`after ${name}`);
      return result;
    }
    const manager = new FleetManager({
      store: {
        read: () => around('read', () => store.read()),
        update: (expected, next, at) =>
          around(`writing ${next}`, async () => {
            const { machines } = outcome;
            const won = await store.update(expected, next, at);
            if (won && next in MACHINES_AT && MACHINES_AT[next] !== machines) outcome.lies.push([next, machines]);
            return won;
          }),
      },
      handler: (transition, signal) =>
        around(transition, async () => {
          outcome.machines = 'some up';
          await step(`within ${transition}`);
          if (!signal.aborted) outcome.machines = transition === 'stop' ? 'down' : 'up';
        }),
    });
    return async () => (await Promise.race([manager.round(), died]), !isDead);
  }

  let round = startManager();
  for (let quietRounds = 0; quietRounds < 2;) {
    const isScriptOver = outcome.steps >= script.length;
    const survived = await round();
    if (!survived) round = startManager();
    quietRounds = isScriptOver && survived ? quietRounds + 1 : 0;
  }
  return { ...outcome, status: (await store.read()).status };
}

const sometimes = (value) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, value);
const action = fc.record({
  request: sometimes(fc.constantFrom('STOP_REQUESTED', 'START_REQUESTED')),
  wake: fc.boolean(),
  fault: sometimes(fc.constantFrom(undefined, 'crash', 'error')),
});

it('ends as last requested, whatever races it and at whichever step it crashes', async () => {
  const crashedAt = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(action, { maxLength: 40, size: 'max' }), async (script) => {
      const { steps } = await play(script, -1);
      for (let crashStep = -1; crashStep < steps; crashStep++) {
        const outcome = await play(script, crashStep);
        const status = outcome.lastRequest === 'STOP_REQUESTED' ? 'STOPPED' : 'RUNNING';
        expect(outcome).toMatchObject({ status, machines: MACHINES_AT[status], lies: [] });
        if (outcome.crashedAt) crashedAt.add(outcome.crashedAt);
      }
    }),
    { seed: SEED, numRuns: 150 },
  );
  // Before and after a read, four writes and two handlers, and within the two handlers.
  expect(crashedAt.size).toBe(16);
});
