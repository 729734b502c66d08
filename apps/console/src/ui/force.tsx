import type { VNode } from 'preact';
import type { Query } from '../data/api.js';

/** For the dialogs of changes that wait for tasks which are out of reach. */
export function ForceField(): VNode {
  return (
    <label>
      <input name="force" type="checkbox" /> Give up tasks that are out of reach, though they may still be running
    </label>
  );
}

export function forceOf(fields: FormData): Query {
  return { force: fields.has('force') || undefined };
}
