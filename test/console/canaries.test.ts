import { describe, expect, it } from 'vitest';
import { SERVICE, shows, skip, useConsole } from './support.js';

describe.skipIf(skip)('the console', () => {
  const cluster = useConsole({ masterArgs: ['--execute'] });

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

  it('shows which sidecar is not ready, and its output', async () => {
    const readiness = { command: 'false', delay: '0s' };
    const proxy = { name: 'proxy', resources: { cpus: 0.2, mem: 24 }, command: 'echo listening; sleep 300', readiness };
    await cluster.scheduler.submit({ ...SERVICE, name: 'pod', sidecars: [proxy] });
    const { card, rows, main } = await cluster.open('/jobs/pod');
    await shows(card('Service'), 'plus 1 sidecar');
    await shows(rows.first(), /not ready\s+exit code 1 from the sidecar proxy/);
    await rows.getByRole('link', { name: 'proxy' }).click();
    await shows(main, 'listening');
  });
});
