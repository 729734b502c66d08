import { readFileSync } from 'node:fs';
import { v1 } from '@paceline/mesos/codec';
import { expect, it } from 'vitest';
import { createReport } from '../src/report/result.js';
import { markdownTable, renderText } from '../src/report/text.js';
import { TARGETS } from '../src/targets/catalog.js';
import { buildFromTemplates, launchOf, protobufjsBuilder } from '../src/tricks/building.js';

const seriesOf = (figures) => ({ name: 'one', rounds: [{ figures, timeline: [], faults: [] }] });
const outcomesOf = (name, ...figures) => TARGETS[name].judge(figures.map(seriesOf)).map(({ outcome }) => outcome);

it("has the targets that the manual's table lists", () => {
  const page = readFileSync(new URL('../../docs/performance.md', import.meta.url), 'utf8');
  const [, , ...lines] = /^\| Name +\| Measure .*\n(\|.*\n)+/m.exec(page)[0].trim().split('\n');
  const listed = lines
    .map((line) => line.split(/ *\| */))
    .map(([, name, measure, , target]) => [name, measure, target]);
  const declared = Object.entries(TARGETS).flatMap(([name, { judge }]) =>
    judge([]).map(({ measure, target }) => [name, measure, target]),
  );
  expect(listed).toEqual(declared);
});

it('sets each ratio the right way up', () => {
  const [ours, peer] = [
    { tasksPerSecond: 300, cpuUsPerTask: 10 },
    { tasksPerSecond: 100, cpuUsPerTask: 29 },
  ];
  expect(outcomesOf('sqlite', ours, peer)).toEqual(['met', 'missed']);
  const [threaded, inline] = [
    { tasksPerSecond: 94, mainThreadUsPerTask: 7 },
    { tasksPerSecond: 100, mainThreadUsPerTask: 10 },
  ];
  expect(outcomesOf('workers', threaded, inline)).toEqual(['met', 'missed']);
  const rates = [100, 60, 59, 60, 60, 59, 60].map((tasksPerSecond) => ({ tasksPerSecond }));
  expect(outcomesOf('storms', ...rates)).toEqual(['met', 'missed', 'met', 'met', 'missed', 'met']);
  const costs = [2, 1, 1, 2, 3, 1, 1, 1].map((cpuUsPerTask) => ({ cpuUsPerTask }));
  expect(outcomesOf('tricks', ...costs)).toEqual(['met', 'missed', 'met', 'missed']);
});

it('passes with a figure that has no target, and prints it as Markdown', () => {
  const series = [seriesOf({ tasksPerSecond: 1234 })];
  const verdicts = TARGETS.example.judge(series).map((verdict) => ({ name: 'example', ...verdict }));
  const text = renderText(createReport({ title: 'Targets', series, verdicts }), markdownTable);
  expect(text).toContain(
    [
      '| Name | Measure | Figure | Target | Outcome |',
      '| --- | --- | --- | --- | --- |',
      '| example | Tasks a second of the example framework | 1,234 | none | measured |',
      '',
      'Verdict: passed.',
    ].join('\n'),
  );
});

it('builds the same ACCEPT with protobufjs as from templates, so that their times can be compared', () => {
  const { Call } = v1.scheduler;
  const [plain, ours] = [protobufjsBuilder(), buildFromTemplates].map((build) =>
    build([launchOf(0, 32), launchOf(95, 105)]).map((bytes) => Call.toObject(Call.decode(bytes), { longs: String })),
  );
  expect(plain).toEqual(ours);
});
