import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { setQuery } from '../../../data/route.js';
import { Choice } from '../../../ui/choice.js';
import { mainIdOf, placeOf, type TaskChoice } from './task-choice.js';

interface SidecarPickerProps {
  readonly job: JobView;
  readonly choice: TaskChoice;
  readonly shownTaskId: string | undefined;
}

/** Chooses between a task and its sidecars. A job that has none gets no such choice. */
export function SidecarPicker({ job: { spec }, choice, shownTaskId }: SidecarPickerProps): VNode | null {
  const names = [spec, ...Object.values(spec.overrides ?? {})].flatMap(({ sidecars = [] }) =>
    sidecars.map(({ name }) => name),
  );
  if (names.length === 0 && choice.sidecar === undefined) return null;
  return (
    <Choice
      label="Sidecar"
      of={{ '': 'Main task', ...Object.fromEntries(names.map((name) => [name, `Sidecar ${name}`])) }}
      value={choice.sidecar}
      onChange={(name) =>
        setQuery({
          sidecar: name || undefined,
          task: choice.taskId && mainIdOf(choice.taskId),
          ...placeOf(choice, shownTaskId),
        })
      }
    />
  );
}
