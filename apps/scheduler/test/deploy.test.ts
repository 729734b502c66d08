// Holds the files for operators, the schemas and the manual to what the program really does.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { startCluster } from '@paceline/testkit/scheduler';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { PROBLEM_STATUSES } from '../src/server/api/problems.js';
import { loadSettings } from '../src/server/settings/load.js';
import { configurationSchema } from '../src/server/settings/schema.js';
import { flagOf, SETTING_NAMES, SETTINGS } from '../src/server/settings/table.js';

const pathOf = (file) => fileURLToPath(new URL(`../../../${file}`, import.meta.url));
const read = (file) => readFileSync(pathOf(file), 'utf8');
const lacks = (tool) => spawnSync(tool, ['--version']).error !== undefined && process.env.CI !== 'true';

const dashboardQueries = JSON.parse(read('deploy/grafana-dashboard.json')).panels.flatMap(({ targets }) =>
  targets.map(({ expr }) => expr),
);
const alerts = parse(read('deploy/alerts.yaml')).groups.flatMap(({ rules }) => rules);

let exposition, openApi;
beforeAll(async () => {
  const { scheduler } = await startCluster();
  [exposition, openApi] = [await scheduler.get('/metrics'), await scheduler.get('/v1/openapi.json')];
});
afterAll(stopAll);

describe('the schemas', () => {
  // `npx vitest run --update` writes them.
  async function expectFile(file, value) {
    const options = { ...(await resolveConfig(pathOf(file))), parser: 'json' };
    await expect(await format(JSON.stringify(value), options)).toMatchFileSnapshot(pathOf(file));
  }

  it('describe the routes that are served', () => expectFile('schemas/openapi.json', openApi));
  it('describe the settings that are read', () => expectFile('schemas/config.schema.json', configurationSchema()));

  it('refer only to parts that they have', () => {
    const referred = Array.from(JSON.stringify(openApi).matchAll(/#\/components\/schemas\/(\w+)/g), ([, name]) => name);
    expect(new Set(referred)).toEqual(new Set(Object.keys(openApi.components.schemas)));
  });

  it('agree with the scheduler on the example configuration', async () => {
    const schema = z.fromJSONSchema(configurationSchema());
    expect(schema.safeParse(parse(read('deploy/paceline.yaml'))).error).toBeUndefined();
    expect(schema.safeParse({ offerHold: 5 }).success).toBe(false);
    const settings = await loadSettings({ flags: { config: pathOf('deploy/paceline.yaml') }, env: {} });
    expect(settings.tokensFile).toBe(pathOf('deploy/tokens'));
  });
});

it('ships a unit that never gives up starting', () => {
  expect(read('deploy/paceline.service')).toMatch(/^StartLimitIntervalSec=0$/m);
});

describe('the manual', () => {
  it('lists every setting with its default', () => {
    const rows = read('docs/configuration.md').matchAll(/^\| `(--[\w-]+)[^|]*\| `?([^`\s|]*)`? *\| (yes)? *\|/gm);
    expect(Array.from(rows, (row) => row.slice(1))).toEqual(
      SETTING_NAMES.map((name) => [flagOf(name), SETTINGS[name].default ?? '', SETTINGS[name].reloads && 'yes']),
    );
  });

  it('lists every metric, route and error code', () => {
    const missing = (file, words) => words.filter((word) => !read(file).includes(`\`${word}\``));
    const metrics = Array.from(exposition.matchAll(/^# TYPE paceline_(\w+)/gm), ([, name]) => name);
    const routes = Object.entries(openApi.paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    );
    expect(missing('docs/configuration.md', metrics)).toEqual([]);
    expect(missing('docs/api.md', [...routes, ...Object.keys(PROBLEM_STATUSES)])).toEqual([]);
  });
});

describe('the dashboard and the alerts', () => {
  it('ask only for metrics and label values that are exported', () => {
    const queries = [...dashboardQueries, ...alerts.map(({ expr }) => expr)].join('\n');
    const selectors = [...queries.matchAll(/\b((?:paceline|process|nodejs)_\w+)(?:\{(.*?)\})?/g)];
    expect(selectors.length).toBeGreaterThan(30);
    for (const [, name, matchers = ''] of selectors) {
      expect(exposition).toMatch(new RegExp(`^(# TYPE )?${name}[ {]`, 'm'));
      for (const [, label, values] of matchers.matchAll(/\b(?!job)(\w+)=~?"(.*?)"/g)) {
        for (const value of values.split('|')) expect(exposition).toContain(`${name}{${label}="${value}"}`);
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
