import type { VNode } from 'preact';
import { Action } from './action.js';

export interface Force {
  readonly force: boolean | undefined;
}

/** For the dialogs of changes that wait for tasks which are out of reach. */
export function ForceField(): VNode {
  return (
    <label>
      <input name="force" type="checkbox" /> Give up tasks that are out of reach, though they may still be running
    </label>
  );
}

export function forceOf(fields: FormData): Force {
  return { force: fields.has('force') || undefined };
}

/** For a change that is already under way. `repeat` sends it again with the query. */
export function GiveUp({ of, repeat }: { of: string; repeat: (query: Force) => Promise<unknown> }): VNode {
  return (
    <Action
      label="Give up"
      question={`Give up the unreachable tasks of ${of}?`}
      isDangerous
      perform={() => repeat({ force: true })}
    >
      <p>Nothing waits for them any longer, though they may still be running. One that returns is killed.</p>
    </Action>
  );
}
