// A list's search field, and the "/" key that leads to it.
import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { href, setQuery } from '../data/route.js';
import { Filter } from './filter.js';

function findField(): HTMLInputElement | null {
  return document.querySelector('input[aria-keyshortcuts]');
}

/** A filter by labels or attributes. `name` is its parameter in the address. */
export function PairsFilter(props: { label: string; name: string; value: string | undefined }): VNode {
  const { label, name, value } = props;
  const onChange = (text: string): void => setQuery({ [name]: text });
  return <Filter type="search" label={label} placeholder={`${label}: key=value`} value={value} onChange={onChange} />;
}

/** A filter by a whole name. `name` is its parameter in the address. */
export function NameFilter({ label, name, value }: { label: string; name: string; value: string | undefined }): VNode {
  const onChange = (text: string): void => setQuery({ [name]: text.trim() });
  return <Filter type="search" label={label} placeholder={`${label} name`} value={value} onChange={onChange} />;
}

/** What was typed into such a filter, where a comma comes before each further `key=value`. */
export function pairsOf(text = ''): string[] {
  return text
    .split(/,(?=[^,=]+=|\s*$)/)
    .map((pair) => pair.trim())
    .filter(Boolean);
}

export function Search({ label, value }: { label: string; value: string | undefined }): VNode {
  // From a view with no search, the key leads here with an empty one.
  useLayoutEffect(() => {
    if (value === '') findField()?.focus();
  }, [value]);
  return (
    <Filter
      type="search"
      label={label}
      shortcut="/"
      placeholder={`${label} ( / )`}
      value={value}
      onChange={(search) => setQuery({ search })}
    />
  );
}

export function listenForSearchKey(): () => void {
  const onKey = (event: KeyboardEvent): void => {
    if (event.key !== '/' || event.ctrlKey || event.metaKey) return;
    if (event.target instanceof Element && event.target.closest('input, select, textarea, dialog')) return;
    event.preventDefault();
    const field = findField();
    if (field) field.focus();
    else location.assign(`${href(['jobs'])}?search=`);
  };
  addEventListener('keydown', onKey);
  return () => removeEventListener('keydown', onKey);
}
