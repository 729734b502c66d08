import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { useEffect, useMemo, useReducer } from 'preact/hooks';
import { repeat } from '../../data/poll.js';
import { setQuery, type Route } from '../../data/route.js';
import { Choice } from '../../ui/choice.js';
import { Output } from './logs/output.js';
import { LogReader, type Stream } from './logs/reader.js';
import { Download } from './sandbox/download.js';
import { SidecarPicker } from './sandbox/sidecar-picker.js';
import { choiceOf, placeOf, type TaskChoice } from './sandbox/task-choice.js';
import { TaskPicker } from './sandbox/task-picker.js';

const STREAMS = { stdout: 'stdout', stderr: 'stderr' };
/** Under a flood, the page spends at most half of its time on the output. */
const REST_FACTOR = 1;

export function Logs({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  const stream = query.stream === 'stderr' ? 'stderr' : 'stdout';
  const choice = choiceOf(query);
  const key = JSON.stringify([job.name, choice, stream]);
  const reader = useReader(key, job.name, choice, stream);
  const taskId = reader.sections.at(-1)?.taskId;
  return (
    <>
      <div class="filters sandbox">
        <Choice
          label="Stream"
          of={STREAMS}
          value={stream}
          onChange={(chosen) => setQuery({ stream: chosen, ...placeOf(choice, taskId) })}
        />
        <SidecarPicker job={job} choice={choice} shownTaskId={taskId} />
        <TaskPicker choice={choice} shownTaskId={taskId} />
        {taskId !== undefined && (
          <Download job={job.name} taskId={taskId} path={stream} saveAs={`${taskId}.${stream}.log`} />
        )}
      </div>
      <Output key={key} reader={reader} />
    </>
  );
}

function useReader(key: string, job: string, choice: TaskChoice, stream: Stream): LogReader {
  const [, noteChange] = useReducer((changes: number, by: number) => changes + by, 0);
  const reader = useMemo(() => new LogReader(job, choice, stream, () => noteChange(1)), [key]);
  useEffect(
    () =>
      repeat(
        (signal) => reader.poll(signal),
        REST_FACTOR,
        () => reader.noteLate(),
      ),
    [reader],
  );
  return reader;
}
