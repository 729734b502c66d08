import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface FilterProps {
  readonly type: 'search' | 'number';
  readonly label: string;
  readonly placeholder: string;
  readonly shortcut?: string;
  readonly value: string | undefined;
  readonly onChange: (text: string) => void;
}

/** A field whose value lives in the URL. That lags behind fast typing, so it is not written back while one types. */
export function Filter({ type, label, placeholder, shortcut, value = '', onChange }: FilterProps): VNode {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = value;
  }, [value]);
  return (
    <input
      ref={field}
      {...(type === 'number' ? { type, min: 0 } : { type: 'search', maxLength: 256 })}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      autocapitalize="none"
      spellcheck={false}
      placeholder={placeholder}
      onInput={({ currentTarget }) => {
        if (currentTarget.reportValidity()) onChange(currentTarget.value);
      }}
    />
  );
}
