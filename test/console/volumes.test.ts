import { describe, expect, it } from 'vitest';
import { SERVICE, shows, skip, useConsole } from './support.js';

describe.skipIf(skip)('the console', () => {
  const cluster = useConsole({ args: ['--role', 'db', '--principal', 'paceline'] });

  it("shows a job's volume, keeps it when the job stops, and destroys it when asked", async () => {
    const persistentVolumes = [{ name: 'data', path: 'data', size: 64 }];
    await cluster.scheduler.submit({ ...SERVICE, name: 'db', role: 'db', persistentVolumes, killDelay: '0s' });
    const { page, main, rows, button, dialog, go } = await cluster.open('/jobs/db/volumes');
    const destroy = page.getByRole('button', { name: /^Destroy db/ });
    await shows(rows, /data[^]*attached[^]*64 MiB/i);
    await expect.poll(() => destroy.isDisabled()).toBe(true);

    await button('Stop').click();
    await shows(dialog, 'Its volumes keep their data');
    await button('Stop', dialog).click();
    await dialog.waitFor({ state: 'detached' });
    await go('/volumes');
    await shows(rows, /db[^]*default[^]*detached/i);
    await destroy.click();
    await shows(dialog, 'cannot be undone');
    await button('Destroy', dialog).click();
    await shows(main, 'No volumes yet');
  });
});
