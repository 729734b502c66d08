// The schema of the configuration file, and the manual's tables of settings and metrics.
import { TIMINGS } from '@paceline/engine';
import { expectGenerated, expectTables } from '@paceline/testkit/generated';
import { test } from 'vitest';
import { METRICS } from '../../src/server/observers/metric-table.js';
import { flagOf, SETTINGS } from '../../src/server/settings/table.js';

const code = (text) => (text ? `\`${text}\`` : '');

test('the schema describes every setting', () => {
  const properties = Object.entries(SETTINGS).map(([name, { kind, help, default: fallback, reloads }]) => {
    const notes = [help, fallback && `Default: ${fallback}.`, reloads ? 'Reloads on SIGHUP.' : 'Needs a restart.'];
    return [name, { description: notes.filter(Boolean).join(' '), ...kind.jsonSchema }];
  });
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Paceline configuration',
    type: 'object',
    additionalProperties: false,
    properties: Object.fromEntries(properties),
  };
  return expectGenerated('schemas/config.schema.json', JSON.stringify(schema));
});

test('the manual lists every setting and metric', () => {
  const settingRow = ([name, { kind, help, default: fallback, reloads }]) => {
    const value = kind.placeholder?.includes('|') ? kind.placeholder : kind.placeholder?.toUpperCase();
    return [code([flagOf(name), value].join(' ').trim()), code(fallback), reloads ? 'yes' : '', help];
  };
  const tables = {};
  for (const setting of Object.entries(SETTINGS)) {
    (tables[setting[1].group] ??= [['Flag', 'Default', 'Reloads', 'Meaning']]).push(settingRow(setting));
  }
  const metrics = Object.entries({ ...METRICS, ...TIMINGS }).map(([name, { labels = [], help }]) => [
    code(name),
    labels.map(code).join(', '),
    help,
  ]);
  return expectTables('docs/configuration.md', {
    ...tables,
    Metrics: [['Name, after `paceline_`', 'Label', 'Meaning'], ...metrics],
  });
});
