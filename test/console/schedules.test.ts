import { describe, it } from 'vitest';
import { shows, skip, useConsole } from './support.js';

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
});
