import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { temporaryDir } from '@paceline/testkit/temporary';
import { compareReports } from '../src/report/compare.js';
import { renderHtml } from '../src/report/html.js';
import { renderJson } from '../src/report/json.js';
import { chanceOfOrder } from '../src/report/rank-test.js';
import { readReport } from '../src/report/read.js';
import { createReport } from '../src/report/result.js';
import { percentile, spreadOf } from '../src/report/stats.js';
import { renderText } from '../src/report/text.js';
import { bench } from './program.js';

const seriesOf = (rates, { name = 'Ours', figures = {}, faults = [], isPeer = false } = {}) => ({
  name,
  isPeer,
  rounds: rates.map((tasksPerSecond) => ({
    figures: { tasksPerSecond, ...figures },
    timeline: [1, 2].map((seconds) => ({ seconds, tasksPerSecond, acceptP99Ms: 7 })),
    faults,
  })),
});
const reportOf = (...series) => createReport({ title: 'A storm', series });
const verdictOf = (before, after) =>
  compareReports(reportOf(seriesOf(before)), reportOf(seriesOf(after)), 5).changes[0].verdict;

function saved(content) {
  const path = join(temporaryDir(), 'report.json');
  writeFileSync(path, content);
  return path;
}

describe('statistics', () => {
  it('finds the median and the extremes of odd and even numbers of rounds', () => {
    expect(spreadOf([100, 9, 20])).toEqual({ median: 20, min: 9, max: 100 });
    expect(spreadOf([4, 1, 2, 3])?.median).toBe(2.5);
    expect(spreadOf([])).toBeUndefined();
  });

  it('takes a percentile from the values themselves', () => {
    const values = Array.from({ length: 200 }, (_, index) => 200 - index);
    expect([percentile(values, 0.5), percentile(values, 0.99), percentile([], 0.99)]).toEqual([100, 198, undefined]);
  });

  it('gives the chance of an order that counting every split gives', () => {
    const contrary = (lower, higher) => lower.flatMap((low) => higher.filter((high) => high <= low)).length;
    const splitsOf = (values, size) =>
      Array.from({ length: 2 ** values.length }, (_, bits) =>
        [1, 0].map((bit) => values.filter((_, at) => ((bits >> at) & 1) === bit)),
      ).filter(([lower]) => lower.length === size);
    const property = fc.property(
      fc.uniqueArray(fc.nat(99), { minLength: 4, maxLength: 9 }),
      fc.integer({ min: 1, max: 3 }),
      (values, size) => {
        const [lower, higher] = [values.slice(0, size), values.slice(size)];
        const splits = splitsOf(values, size);
        const asExtreme = splits.filter(([low, high]) => contrary(low, high) <= contrary(lower, higher));
        expect(chanceOfOrder(lower, higher)).toBeCloseTo(asExtreme.length / splits.length, 9);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});

describe('a report', () => {
  it('gives the median, the spread and the machine', () => {
    const report = reportOf(seriesOf([12_000, 10_000, 30_000]));
    expect(renderText(report)).toMatch(/Tasks a second +12,000 \(10,000 to 30,000\)/);
    expect(renderText(report)).toContain(report.machine.cpu);
    expect(JSON.parse(renderJson(report)).series[0].summary).toEqual({
      tasksPerSecond: { median: 12_000, min: 10_000, max: 30_000 },
    });
  });

  it('keeps every field when saved as JSON', () => {
    const report = reportOf(seriesOf([1, 2]), seriesOf([3], { name: 'Peer', isPeer: true }));
    expect(JSON.parse(renderJson(report))).toMatchObject(report);
  });

  it.each([
    [['met'], [], 'passed'],
    [['met', 'not judged'], [], 'cannot judge'],
    [['met', 'not measured'], [], 'cannot judge'],
    [['not measured', 'missed'], [], 'failed'],
    [['not judged'], ['Lost: 1.'], 'failed'],
  ])('concludes from %j and the faults %j: %s', (outcomes, faults, conclusion) => {
    const verdicts = outcomes.map((outcome) => ({ outcome }));
    expect(createReport({ series: [seriesOf([1], { faults })], verdicts }).conclusion).toBe(conclusion);
  });

  it('says for whom the master was the bottleneck', () => {
    const fast = seriesOf([2], { name: 'Fast', figures: { masterBusyPercent: 97 } });
    const slow = seriesOf([1], { name: 'Slow', figures: { masterBusyPercent: 50 } });
    expect(renderText(reportOf(fast, slow))).toContain('The master was the bottleneck for Fast.');
    expect(renderText(reportOf(slow))).toContain('The master was not the bottleneck.');
  });

  it('plots each round in a page that loads nothing, and keeps names as text', () => {
    const html = renderHtml(reportOf(seriesOf([10, 20], { name: '<script src="x">' })));
    expect(html.match(/<svg/g)).toHaveLength(2);
    expect(html.match(/<polyline/g)).toHaveLength(4);
    expect(html).not.toMatch(/<script|<link|url\(|NaN/);
  });
});

describe('compare', () => {
  it.each([
    ['regression', [100, 102, 98, 101, 99], [90, 91, 89, 92, 88]],
    ['regression', [100, 102, 98], [90, 91, 89]],
    ['improvement', [100, 102, 98], [120, 121, 119]],
    ['noise', [100, 130, 80, 110, 90], [90, 120, 70, 100, 85]],
    ['noise', [100, 100.1, 100.2], [98, 98.1, 98.2]],
    ['too few rounds', [100], [50]],
    ['too noisy', [100, 101, 102], [10, 11, 105]],
  ])('says "%s" for rates of %j and then %j', (verdict, before, after) => {
    expect(verdictOf(before, after)).toBe(verdict);
  });

  it('counts a rise in cost as a regression', () => {
    const costing = (cpuUsPerTask) => reportOf(seriesOf([1, 1, 1], { figures: { cpuUsPerTask } }));
    expect(compareReports(costing(50), costing(60), 5).regressions).toBe(1);
  });

  it('takes a slower peer for a slower machine, not for a regression', async () => {
    const withPeer = (rates) =>
      readReport(saved(renderJson(reportOf(seriesOf([9, 9, 9]), seriesOf(rates, { name: 'Peer', isPeer: true })))));
    const { regressions, warnings } = compareReports(await withPeer([7, 8, 9]), await withPeer([3, 4, 5]), 5);
    expect(regressions).toBe(0);
    expect(warnings.join()).toContain("The peer's rate changed too");
  });

  it('refuses another workload, and a failed run', () => {
    const good = reportOf(seriesOf([1]));
    expect(() => compareReports(good, { ...good, title: 'Another' }, 5)).toThrow('different workloads');
    expect(() => compareReports(good, reportOf(seriesOf([1], { faults: ['Lost: 1.'] })), 5)).toThrow('Lost: 1.');
  });

  it('reads a report that PowerShell saved as UTF-16 with CRLF', async () => {
    const json = renderJson(reportOf(seriesOf([5])));
    const utf16 = Buffer.from(`\ufeff${json.replaceAll('\n', '\r\n')}`, 'utf16le');
    expect(await readReport(saved(utf16))).toEqual(await readReport(saved(json)));
  });

  it.each([
    ['Tasks a second  12', 'it is not JSON'],
    ['{"name":"x"}', 'it does not name the format'],
    ['{"format":"paceline-bench","version":2}', 'format version 2'],
    ['{"format":"paceline-bench","version":1}', 'title is missing'],
  ])('names what is wrong with the file %s', async (content, cause) => {
    await expect(readReport(saved(content))).rejects.toThrow(cause);
  });

  const other = seriesOf([5, 5, 5], { name: 'Other' });
  const replayed = (outcome) => ({
    ...reportOf(seriesOf([1, 1, 1], { figures: { launchesPerSecond: 9 } })),
    verdicts: [{ outcome }],
  });
  it.each([
    ['one round each', reportOf(seriesOf([100])), reportOf(seriesOf([10]))],
    ['one round after', reportOf(seriesOf([100, 100, 100])), reportOf(seriesOf([100]))],
    ['a large change in overlapping rounds', reportOf(seriesOf([100, 101, 102])), reportOf(seriesOf([10, 11, 105]))],
    ['a series that is gone', reportOf(seriesOf([1, 1, 1]), other), reportOf(seriesOf([1, 1, 1]))],
    ['a failed run', reportOf(seriesOf([1])), reportOf(seriesOf([1], { faults: ['Lost: 1.'] }))],
    ['another workload', reportOf(other), { ...reportOf(other), title: 'Another' }],
    ['a replay that did other work', replayed('met'), replayed('missed')],
    ['no report', reportOf(other), {}],
  ])('exits with 3 and gives no all-clear for %s', async (_case, before, after) => {
    const { exitCode, stdout } = await bench(['compare', saved(JSON.stringify(before)), saved(JSON.stringify(after))]);
    expect(exitCode).toBe(3);
    expect(stdout).not.toContain('Regressions found');
  });

  it('exits with 1 only for a regression', async () => {
    const [fast, slow] = [
      [100, 101, 102],
      [50, 51, 52],
    ].map((rates) => saved(renderJson(reportOf(seriesOf(rates)))));
    const [worse, better] = await Promise.all([bench(['compare', fast, slow]), bench(['compare', slow, fast])]);
    expect(worse).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/-49\.5% +regression/) });
    expect(better.exitCode).toBe(0);
  });
});
