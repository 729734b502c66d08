import { readFileSync } from 'node:fs';
import { expectGenerated, expectTables } from '@paceline/testkit/generated';
import { expect, it } from 'vitest';
import { OPERATORS } from '../src/constraints.js';
import { jobJsonSchema } from '../src/index.js';
import { JOB, policyKeys } from '../src/schema/job.js';
import { defaultOf } from '../src/schema/key.js';
import { POOL } from '../src/schema/pool.js';
import type { Field } from '../src/schema/shape.js';
import { TASK } from '../src/schema/task.js';

const PAGE = 'docs/job-files.md';
const page = readFileSync(new URL(`../../../${PAGE}`, import.meta.url), 'utf8');
const all = [...JOB.fields.values()];

/** The keys inside a key follow it in its table, unless the page has a marker that gives them one of their own. */
const withOwnTable = all.filter(({ name }) => page.includes(`<!-- generated: ${name} -->`));

function rowsOf(field: Field, prefix = ''): string[][] {
  const { name, about, required, kinds, restarts, isSecret, shape } = field;
  const fallback = required ? 'required' : defaultOf(field);
  if (typeof field.default === 'function') expect(fallback, `${name} needs its default in words`).not.toBe('');
  const sentences = [
    about,
    kinds && `Only for ${kinds.map((kind) => `\`kind: ${kind}\``).join(' or ')}.`,
    restarts && 'Changing it replaces the tasks.',
    restarts === false && policyKeys[name]?.about !== about && 'Changing it restarts nothing.',
    isSecret && 'Only admins see the values.',
  ];
  const inner = withOwnTable.includes(field) ? [] : [...shape.fields.values()];
  return [
    [`\`${prefix}${name}\``, fallback, sentences.filter(Boolean).join(' ')],
    ...inner.flatMap((one) => rowsOf(one, `${prefix}${name}${shape.isList ? '[]' : ''}.`)),
  ];
}

const tableOf = (fields: Iterable<Field>) => [
  ['Key', 'Default', 'Meaning'],
  ...[...fields].flatMap((one) => rowsOf(one)),
];

it('has a current JSON Schema', () => expectGenerated('schemas/job.schema.json', JSON.stringify(jobJsonSchema())));

it('lists every key of a pool in the manual', () => {
  const rows = [...POOL.fields.values()].map((field) => rowsOf(field)[0]);
  return expectTables('docs/teams.md', { pool: [['Key', 'Default', 'Meaning'], ...rows] });
});

it('lists every key and every operator in the manual', () =>
  expectTables(PAGE, {
    job: tableOf(all.filter(({ name }) => !TASK.fields.has(name))),
    task: tableOf(all.filter(({ name }) => TASK.fields.has(name))),
    ...Object.fromEntries(withOwnTable.map(({ name, shape }) => [name, tableOf(shape.fields.values())])),
    operators: [
      ['Operator', 'Takes', 'Holds when'],
      ...Object.entries(OPERATORS).map(([name, row]) => [
        `\`${name}\``,
        row.takes === 'none' ? 'nothing' : `a ${row.takes}${'isOptional' in row ? ', or nothing' : ''}`,
        row.about,
      ]),
    ],
  }));
