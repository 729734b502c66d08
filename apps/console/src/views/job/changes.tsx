// The old and new values of two specs, and the switch that shows the secret ones.
import type { Plan } from '@paceline/api';
import type { VNode } from 'preact';
import { number } from '../../ui/format.js';
import { useRights } from '../../ui/rights.js';
import { Table } from '../../ui/table.js';

type Change = Plan['changes'][number];

const MAX_SHOWN = 500;

export function Changes({ of }: { of: readonly Change[] }): VNode {
  return (
    <div class="changes">
      <Table
        label="Changes"
        rows={of.slice(0, MAX_SHOWN)}
        keyOf={(change) => change.path}
        columns={[
          ['Key', (change) => <Key change={change} />, 'prose'],
          [
            'Old',
            ({ before }) => (before === undefined ? <Absent /> : <del class="bad">{textOf(before)}</del>),
            'prose',
          ],
          ['New', ({ after }) => (after === undefined ? <Absent /> : <ins class="good">{textOf(after)}</ins>), 'prose'],
        ]}
      />
      {of.length > MAX_SHOWN && <p class="faint">{number(of.length - MAX_SHOWN)} more keys differ.</p>}
    </div>
  );
}

function Key({ change: { path, before, after } }: { change: Change }): VNode {
  return (
    <>
      <code>{path}</code>
      {JSON.stringify(before) === JSON.stringify(after) && <div class="faint">A secret value changes.</div>}
    </>
  );
}

function Absent(): VNode {
  return <span class="faint">not set</span>;
}

/** Text is quoted only where that shows what would otherwise be missed. */
function textOf(value: unknown): string {
  return typeof value === 'string' && value !== '' && value === value.trim() ? value : JSON.stringify(value);
}

/** In a dialog, its field is `showValues`. A token that gets no secrets gets no switch. */
export function SecretsSwitch({ onChange }: { onChange?: (isOn: boolean) => void }): VNode | null {
  if (useRights().refusal !== undefined) return null;
  return (
    <label>
      <input name="showValues" type="checkbox" onChange={({ currentTarget }) => onChange?.(currentTarget.checked)} />{' '}
      Show secret values
    </label>
  );
}
