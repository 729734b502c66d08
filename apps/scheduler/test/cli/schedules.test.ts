import { startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { afterAll, expect, it } from 'vitest';
import { cliAt } from './support.js';

afterAll(stopAll);

it('runs a template, triggers it, and shows its firings and children', async () => {
  const { scheduler } = await startCluster({ masterArgs: ['--execute'] });
  const cli = cliAt(scheduler.url);
  const schedule = { cron: '30 2 1 1 *', start: '2100-01-01', timeZone: 'Europe/Berlin' };
  const job = { name: 'tick', kind: 'batch', resources: { cpus: 0.1, mem: 32 }, command: 'true', schedule };
  expect(await cli.ok('run', fileWith(JSON.stringify(job)), '--wait')).toContain(
    'tick is scheduled, and fires next at 2100-01-01 02:30:00 +01:00.',
  );
  expect(await cli.ok('trigger', 'tick', '--wait')).toContain('tick.n1 succeeded');
  expect(await cli.ok('status', 'tick')).toMatch(/2101-01-01 02:30:00 \+01:00[^]*fired +tick\.n1 +succeeded/);
  expect(await cli.ok('jobs', '--parent', 'tick')).toMatch(/^NAME.*\ntick\.n1 .*\n?$/);
  expect((await cli.run('logs', 'tick')).stderr).toContain('such as tick.n1');
  expect(await scheduler.metrics()).toMatchObject({ 'paceline_schedule_firings_total{outcome="fired"}': 1 });
});
