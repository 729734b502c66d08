import { describe, expect, it } from 'vitest';
import { SERVICE, shows, skip, useConsole } from './support.js';

describe.skipIf(skip)('the console', () => {
  const cluster = useConsole({});

  it("shows a template's next firings in its zone, triggers it, and lists its children", async () => {
    const schedule = { cron: '@yearly', start: '2100-01-01', timeZone: 'Asia/Tokyo' };
    const resources = { cpus: 0.1, mem: 32 };
    await cluster.scheduler.submit({ name: 'tick', kind: 'batch', resources, command: 'true', schedule });
    const { page, confirm, card, rows } = await cluster.open('/jobs/tick');
    await shows(card('Schedule'), '2100-01-01 00:00:00 +09:00');
    await confirm('Trigger');
    await shows(rows, /fired[^]*tick\.n1/);
    await page.getByRole('link', { name: 'Children' }).click();
    await shows(rows, /tick\.n1[^]*batch/);
  });

  it('names what a daemon waits for, and offers no scaling once it runs', async () => {
    await cluster.scheduler.submit({ ...SERVICE, name: 'logs', kind: 'daemon', after: 'db' });
    const { main, card, button, rows } = await cluster.open('/jobs/logs');
    await shows(card('Waits for'), /db\s+unknown/i);
    await cluster.scheduler.submit({ ...SERVICE, name: 'db' });
    await card('Waits for').waitFor({ state: 'detached' });
    await shows(rows.first(), /running/i);
    await shows(main, /daemon/i);
    expect([await button('Restart').count(), await button('Scale').count()]).toEqual([1, 0]);
  });
});
