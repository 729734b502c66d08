import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Pages } from '../data/pages.js';
import { number } from './format.js';
import { NoAnswer } from './loaded.js';

/** A heading, how to fill the column from a row, and the class of its cells. A phone leaves out a `minor` one. */
export type Column<Row> = readonly [
  heading: string,
  cell: (row: Row) => ComponentChildren,
  look?: 'number' | 'prose' | 'buttons' | 'minor' | 'number minor' | 'prose minor',
];

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly keyOf: (row: Row) => string | number;
}

/** On a phone each row is a block, headed by its first cell. */
export function Table<Row>({ label, rows, columns, keyOf }: TableProps<Row> & { rows: readonly Row[] }): VNode {
  return (
    <div class="scrolls">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(([heading, , look]) => (
              <th key={heading} scope="col" class={look}>
                <span class={look === 'buttons' ? 'unseen' : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(([heading, cell, look]) => (
                <td key={heading} class={look} data-label={heading}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function PagedTable<Row>(props: TableProps<Row> & { pages: Pages<Row>; whenEmpty: ComponentChildren }): VNode {
  const { pages, whenEmpty, ...table } = props;
  const { data, error, isStale } = pages;
  // The rows of the last question stay, faded, for the moment that the next one takes. Or the table would flicker.
  const shown = useRef<readonly Row[]>([]);
  if (data ?? error ?? isStale) shown.current = data?.items ?? [];
  const rows = shown.current;

  if (rows.length === 0 && !pages.goBack) {
    return data && !isStale ? <p class="panel empty">{whenEmpty}</p> : <NoAnswer of={pages} />;
  }
  return (
    <div class={isStale ? 'panel stale' : 'panel'}>
      <div aria-busy={!data && rows.length > 0} inert={!data}>
        {rows.length > 0 && <Table {...table} rows={rows} />}
      </div>
      {rows.length === 0 && (!data || isStale) && <NoAnswer of={pages} />}
      {(!data || (pages.goBack ?? pages.goOn)) && <Pager label={table.label} pages={pages} />}
    </div>
  );
}

function Pager({ label, pages }: { label: string; pages: Pages<unknown> }): VNode {
  const { goBack, goOn } = pages;
  // Not `disabled`, which would drop the keyboard's focus at the last page.
  return (
    <nav class="pager" aria-label={`Pages of ${label}`}>
      <span class="faint">{rangeText(pages)}</span>
      <button aria-disabled={!goBack} onClick={goBack}>
        Previous
      </button>
      <button aria-disabled={!goOn} onClick={goOn}>
        Next
      </button>
    </nav>
  );
}

function rangeText({ data, skipped }: Pages<unknown>): string {
  if (!data) return '';
  const { items, total } = data;
  if (items.length === 0) return 'No more';
  // Items of the earlier pages may have gone since.
  const last = Math.min(skipped + items.length, total ?? Infinity);
  return `${number(last - items.length + 1)}–${number(last)}${total === undefined ? '' : ` of ${number(total)}`}`;
}
