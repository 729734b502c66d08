import type { VNode } from 'preact';
import { setQuery } from '../../../data/route.js';
import { Filter } from '../../../ui/filter.js';
import { instanceOf, placeOf, type TaskChoice } from './task-choice.js';

export function TaskPicker({ choice, shownTaskId }: { choice: TaskChoice; shownTaskId: string | undefined }): VNode {
  const taskId = shownTaskId ?? choice.taskId;
  const instance = choice.instance ?? (taskId === undefined ? undefined : instanceOf(taskId));
  return (
    <>
      <label>
        Instance{' '}
        <Filter
          type="number"
          label="Instance"
          placeholder="Any"
          value={instance?.toString()}
          onChange={(text) => setQuery({ instance: text, task: undefined })}
        />
      </label>
      <label>
        <input
          type="checkbox"
          checked={choice.previous}
          onChange={({ currentTarget: { checked } }) =>
            setQuery({ previous: checked || undefined, ...placeOf(choice, shownTaskId) })
          }
        />{' '}
        Previous task
      </label>
      <code class="faint">{shownTaskId}</code>
      {choice.taskId !== undefined && (
        <button onClick={() => setQuery({ instance, task: undefined, previous: undefined })}>
          Go to the live task
        </button>
      )}
    </>
  );
}
