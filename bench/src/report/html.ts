// One file that needs nothing else: no script, no font, no request.
import { colourOf, plot, type PlottedField } from './plot.js';
import { faultsOf, type Report, type Series } from './result.js';
import { figureRows, groupsOf, remarksOn, verdictRows, type Rows } from './summary.js';

const PLOTS: readonly (readonly [PlottedField, string])[] = [
  ['tasksPerSecond', 'Tasks a second'],
  ['launchesPerSecond', 'Launches a second'],
  ['acceptP99Ms', 'Offer to ACCEPT, p99, in ms'],
  ['memoryMiB', 'Memory in MiB'],
  ['storeMiB', 'Database size in MiB'],
];

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem } h2 { font-size: 1.1rem; margin: 2rem 0 .25rem }
.scroll { overflow-x: auto; margin: 1.5rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; min-width: 100% }
th, td { text-align: left; padding: .3rem 1.5rem .3rem 0; border-bottom: 1px solid #8884 }
tbody th { font-weight: normal }
p { margin: .25rem 0 } .fault { border-left: 4px solid #d00; padding: .25rem .75rem; font-weight: bold }
.key { margin-right: 1.5rem } .key i { display: inline-block; width: 1.2rem; height: .3rem; margin: 0 .4rem .2rem 0 }
svg line { stroke: #8884 } svg text { fill: currentColor; font-size: 12px }
svg polyline { fill: none; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; opacity: .8 }`;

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
    .map(({ name }, index) => `<span class="key"><i style="background:${colourOf(index)}"></i>${escape(name)}</span>`)
    .join(' ');
  const plots = PLOTS.flatMap(([field, label]) => {
    const svg = plot(series, field, label);
    return svg === undefined ? [] : [`<h2>${label}</h2>`, `<p>${legend}</p>`, svg];
  });
  return [table(figureRows(series)), ...plots];
}

function table([headings = [], ...rows]: Rows): string {
  const cells = (tag: string, texts: readonly string[]): string =>
    texts.map((text) => `<${tag}>${escape(text)}</${tag}>`).join('');
  const body = rows.map((row) => `<tr>${cells('th', row.slice(0, 1))}${cells('td', row.slice(1))}</tr>`).join('\n');
  return `<div class="scroll"><table><thead><tr>${cells('th', headings)}</tr></thead><tbody>\n${body}</tbody></table></div>`;
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
