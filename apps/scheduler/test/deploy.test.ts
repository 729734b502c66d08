// Holds the files for operators to what the program really does.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { loadSettings } from '../src/server/settings/load.js';

const pathOf = (file) => fileURLToPath(new URL(`../../../${file}`, import.meta.url));
const read = (file) => readFileSync(pathOf(file), 'utf8');
const lacks = (tool) => spawnSync(tool, ['--version']).error !== undefined && process.env.CI !== 'true';

const dashboardQueries = JSON.parse(read('deploy/grafana-dashboard.json')).panels.flatMap(({ targets }) =>
  targets.map(({ expr }) => expr),
);
const alerts = parse(read('deploy/alerts.yaml')).groups.flatMap(({ rules }) => rules);

let exposition;
beforeAll(async () => {
  const keysOf = (id: string) => `${id}:${'0123456789abcdef'.repeat(4)}`;
  const keysFile = fileWith(keysOf('lost'));
  const { scheduler } = await startCluster({ args: ['--secret-keys-file', keysFile] });
  await scheduler.send('PUT', '/v1/secrets/default/db', { value: 'swordfish' });
  writeFileSync(keysFile, keysOf('other'));
  await scheduler.call('reloadSettings');
  const backoff = { initial: '1ms' };
  await scheduler.submit({ name: 'web', command: 'exit 1', resources: { cpus: 1, mem: 32 }, backoff });
  await scheduler.untilJob('web', ({ condition }) => condition === 'crash-looping');
  exposition = await scheduler.get('/metrics');
});
afterAll(stopAll);

it('ships a configuration that both the schema and the scheduler accept', async () => {
  const schema = z.fromJSONSchema(JSON.parse(read('schemas/config.schema.json')));
  expect(schema.safeParse(parse(read('deploy/paceline.yaml'))).error).toBeUndefined();
  expect([5, '1h30m', '1w'].map((offerHold) => schema.safeParse({ offerHold }).success)).toEqual([false, true, true]);
  const settings = await loadSettings({ flags: { config: pathOf('deploy/paceline.yaml') }, env: {} });
  expect(settings.tokensFile).toBe(pathOf('deploy/tokens'));
});

it('ships a unit that never gives up starting', () => {
  expect(read('deploy/paceline.service')).toMatch(/^StartLimitIntervalSec=0$/m);
});

describe('the dashboard and the alerts', () => {
  it('ask only for metrics and label values that are exported', () => {
    const queries = [...dashboardQueries, ...alerts.map(({ expr }) => expr)].join('\n');
    const selectors = [...queries.matchAll(/\b(?!paceline_job\b)((?:paceline|process|nodejs)_\w+)(?:\{(.*?)\})?/g)];
    expect(selectors.length).toBeGreaterThan(30);
    for (const [, name, matchers = ''] of selectors) {
      expect(exposition).toMatch(new RegExp(`^(# TYPE )?${name}[ {]`, 'm'));
      for (const [, label, values] of matchers.matchAll(/\b(?!job)(\w+)=~?"(.*?)"/g)) {
        for (const value of values.split('|'))
          expect(exposition).toMatch(new RegExp(`^${name}\\{(.*,)?${label}="${value}"`, 'm'));
      }
    }
  });

  if (lacks('promtool'))
    console.warn('promtool is not installed (apt-get install prometheus), so its checks are skipped.');

  describe.skipIf(lacks('promtool'))('with promtool', () => {
    function expectToPass(args, input = '') {
      const { status, stdout, stderr } = spawnSync('promtool', args, { input, encoding: 'utf8' });
      expect(status, stdout + stderr).toBe(0);
    }

    it('has well-formed metrics', () => expectToPass(['check', 'metrics'], exposition));

    it('has alerts that fire when they should', () => {
      expectToPass(['check', 'rules', pathOf('deploy/alerts.yaml')]);
      expectToPass(['test', 'rules', pathOf('deploy/alerts.test.yaml')]);
      for (const { alert } of alerts) expect(read('deploy/alerts.test.yaml')).toContain(alert);
    });

    it('has panels whose queries parse', () => {
      const rules = dashboardQueries.map((expr, at) => ({
        record: `q${at}`,
        expr: expr.replaceAll('$__rate_interval', '1m'),
      }));
      expectToPass(['check', 'rules', fileWith(JSON.stringify({ groups: [{ name: 'panels', rules }] }))]);
    });
  });
});
