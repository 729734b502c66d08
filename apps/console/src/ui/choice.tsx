import type { VNode } from 'preact';

interface ChoiceProps {
  readonly label: string;
  /** The text of each option, by its value. */
  readonly of: Readonly<Record<string, string>>;
  readonly value: string | undefined;
  readonly onChange: (value: string) => void;
}

/** A filter with a fixed set of values. An address may hold another, which is then shown as it is. */
export function Choice({ label, of, value = '', onChange }: ChoiceProps): VNode {
  const options = Object.hasOwn(of, value) ? of : { ...of, [value]: value };
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {Object.entries(options).map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}
