// One file that needs nothing else: no script, no font, no request.
import { formatNumber, withUnit } from '@paceline/text/numbers';
import { plot } from '@paceline/text/plot';
import { faultsOf, type Report, type Series, type TimePoint } from './result.js';
import { figureRows, groupsOf, remarksOn, verdictRows, type Rows } from './summary.js';

type PlottedField = Exclude<keyof TimePoint, 'seconds'>;

const PLOTS: readonly (readonly [PlottedField, string])[] = [
  ['tasksPerSecond', 'Tasks a second'],
  ['launchesPerSecond', 'Launches a second'],
  ['acceptP99Ms', 'Offer to ACCEPT, p99, in ms'],
  ['memoryMiB', 'Memory in MiB'],
  ['storeMiB', 'Database size in MiB'],
];

/** The three colours are told apart with any common kind of colour blindness. */
const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem } h2 { font-size: 1.1rem; margin: 2rem 0 .25rem }
.scroll { overflow-x: auto; margin: 1.5rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; min-width: 100% }
th, td { text-align: left; padding: .3rem 1.5rem .3rem 0; border-bottom: 1px solid #8884 }
tbody th { font-weight: normal }
p { margin: .25rem 0 } .fault { border-left: 4px solid #d00; padding: .25rem .75rem; font-weight: bold }
.key { margin-right: 1.5rem } .key i { display: inline-block; width: 1.2rem; height: .3rem; margin: 0 .4rem .2rem 0;
  background: var(--tone) }
.series-0 { --tone: #0072b2 } .series-1 { --tone: #d55e00 } .series-2 { --tone: #009e73 }
.plot { display: grid; grid-template-columns: 4rem minmax(0, 1fr); gap: .5rem; margin: 1rem 1.5rem 0 0; font-size: 12px }
.values, .times { display: flex; justify-content: space-between; white-space: nowrap }
.values { flex-direction: column; line-height: 0; text-align: right }
.times { grid-column: 2 } .times span { display: flex; justify-content: center; width: 0 }
svg { width: 100%; height: 15rem; overflow: visible } svg * { fill: none; vector-effect: non-scaling-stroke }
path { stroke: #8884 }
polyline { stroke: var(--tone); stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; opacity: .8 }`;

export function renderHtml(report: Report): string {
  return [
    '<!doctype html>',
    '<html lang="en">',
    '<meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<title>${escape(report.title)}</title>`,
    `<style>${STYLE}</style>`,
    `<h1>${escape(report.title)}</h1>`,
    ...faultsOf(report).map((fault) => `<p class="fault">Failed: ${escape(fault)}</p>`),
    report.verdicts.length === 0 ? '' : table(verdictRows(report)),
    ...[...remarksOn(report), `Measured at ${report.createdAt}.`].map((remark) => `<p>${escape(remark)}</p>`),
    ...groupsOf(report.series).flatMap(section),
    '</html>\n',
  ].join('\n');
}

function section(series: readonly Series[]): string[] {
  const legend = series
    .map(({ name }, index) => `<span class="key series-${index}"><i></i>${escape(name)}</span>`)
    .join(' ');
  const rounds = series.flatMap((one, index) => one.rounds.map(({ timeline }) => ({ index, timeline })));
  const endSeconds = Math.max(0, ...rounds.map(({ timeline }) => timeline.at(-1)?.seconds ?? 0)) || 1;
  const times = [0, 0.25, 0.5, 0.75, 1].map((share) => withUnit(share * endSeconds, 's'));
  const plots = PLOTS.flatMap(([field, title]) => {
    const lines = rounds.map(({ index, timeline }) => ({
      className: `series-${index}`,
      points: timeline.flatMap(({ seconds, [field]: value }) =>
        value === undefined ? [] : [{ x: seconds / endSeconds, value }],
      ),
    }));
    if (lines.every(({ points }) => points.length === 0)) return [];
    return [
      `<h2>${title}</h2>`,
      `<p>${legend}</p>`,
      plot(element, { title, lines, times, format: formatNumber, bands: 4 }),
    ];
  });
  return [table(figureRows(series)), ...plots];
}

/** Content is text, which is escaped, or a list of elements. */
function element(tag: string, attributes: Record<string, string>, content: string | string[]): string {
  const pairs = Object.entries(attributes).map(([name, value]) => ` ${name}="${escape(value)}"`);
  return `<${tag}${pairs.join('')}>${typeof content === 'string' ? escape(content) : content.join('')}</${tag}>`;
}

function table([headings = [], ...rows]: Rows): string {
  const cells = (tag: string, texts: readonly string[]): string => texts.map((text) => element(tag, {}, text)).join('');
  const body = rows.map((row) => `<tr>${cells('th', row.slice(0, 1))}${cells('td', row.slice(1))}</tr>`).join('\n');
  return `<div class="scroll"><table><thead><tr>${cells('th', headings)}</tr></thead><tbody>\n${body}</tbody></table></div>`;
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
