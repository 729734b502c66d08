import { describe, expect, it } from 'vitest';
import { SERVICE, shows, skip, useConsole } from './support.js';

describe.skipIf(skip)('the console', () => {
  const cluster = useConsole({});

  it("shows an update's canaries, and promotes them", async () => {
    const { scheduler } = cluster;
    const job = { ...SERVICE, name: 'web', instances: 3, update: { canary: 1, minReady: '0s' } };
    await scheduler.submit(job);
    await scheduler.untilJob('web', ({ counts }) => counts.ready === 3);
    await scheduler.submit({ ...job, env: { RELEASE: 'b' } });
    const { card, confirm, button } = await cluster.open('/jobs/web');
    await shows(card('Canaries'), 'is up to you');
    await confirm('Promote');
    await card('Canaries').waitFor({ state: 'detached' });
    await scheduler.untilJob('web', ({ rollout }) => rollout?.state === 'done');
    expect(await button('Promote').count()).toBe(0);
  });
});
