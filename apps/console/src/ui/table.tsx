import type { ComponentChildren, VNode } from 'preact';
import type { Pages } from '../data/pages.js';
import { number } from './format.js';
import { Notice } from './parts.js';

/** A heading, how to fill the column from a row, and the class of its cells. */
export type Column<Row> = readonly [
  heading: string,
  cell: (row: Row) => ComponentChildren,
  look?: 'number' | 'prose' | 'buttons',
];

interface PagedTableProps<Row> {
  readonly label: string;
  readonly pages: Pages<Row>;
  readonly columns: readonly Column<Row>[];
  readonly keyOf: (row: Row) => string | number;
  readonly whenEmpty: ComponentChildren;
}

export function PagedTable<Row>({ label, pages, columns, keyOf, whenEmpty }: PagedTableProps<Row>): VNode {
  const { data, error } = pages;
  if (!data) return error ? <Notice tone="bad">{error.message}</Notice> : <p class="panel empty">Loading…</p>;
  if (data.items.length === 0 && !pages.goBack) return <p class="panel empty">{whenEmpty}</p>;
  return (
    <div class="panel">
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
            {data.items.map((row) => (
              <tr key={keyOf(row)}>
                {columns.map(([heading, cell, look]) => (
                  <td key={heading} class={look}>
                    {cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {(pages.goBack ?? pages.goOn) && <Pager label={label} pages={pages} />}
    </div>
  );
}

function Pager({ label, pages }: { label: string; pages: Pages<unknown> }): VNode {
  const { data, skipped, goBack, goOn } = pages;
  const shown = data?.items.length ?? 0;
  // Not `disabled`, which would drop the keyboard's focus at the last page.
  return (
    <nav class="pager" aria-label={`Pages of ${label}`}>
      <span class="faint">
        {shown === 0 ? 'No more' : `${number(skipped + 1)}–${number(skipped + shown)}`}
        {shown > 0 && data?.total !== undefined && ` of ${number(data.total)}`}
      </span>
      <button aria-disabled={!goBack} onClick={goBack}>
        Previous
      </button>
      <button aria-disabled={!goOn} onClick={goOn}>
        Next
      </button>
    </nav>
  );
}
