import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useLog } from '../../data/log.js';
import { setQuery, type Route } from '../../data/route.js';
import { Filter } from '../../ui/filter.js';
import { Notice } from '../../ui/parts.js';

// eslint-disable-next-line no-control-regex -- A terminal's colour codes, which would show as noise.
const COLOUR_CODES = /\u001b\[[\d;]*m/g;
/** A reader this close to the end is following it. */
const FOLLOW_MARGIN_PX = 24;

export function Logs({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  const { task: taskId, instance, previous } = query;
  const stream = query.stream === 'stderr' ? 'stderr' : 'stdout';
  const task = taskId ? { taskId } : { instance: instance ? Number(instance) : undefined };
  const log = useLog(job.name, { ...task, stream, previous: previous !== undefined });
  const output = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) output.current?.scrollTo({ top: output.current.scrollHeight });
  }, [log.text]);

  return (
    <>
      <div class="filters">
        <select
          aria-label="Stream"
          value={stream}
          onChange={(event) => setQuery({ stream: event.currentTarget.value })}
        >
          <option>stdout</option>
          <option>stderr</option>
        </select>
        <Filter
          type="number"
          label="Instance"
          placeholder="Instance"
          value={instance}
          onChange={(text) => setQuery({ instance: text, task: undefined })}
        />
        <label>
          <input
            type="checkbox"
            checked={previous !== undefined}
            onChange={({ currentTarget: { checked } }) =>
              // Counted from the task on screen, which need not be the newest any more.
              setQuery(checked ? { previous: true, task: log.taskId ?? taskId } : { previous: undefined })
            }
          />{' '}
          Previous task
        </label>
        {log.taskId !== undefined && (
          <span class="faint">
            <code>{log.taskId}</code> {log.ended ? 'has ended.' : 'is being followed.'}
            {log.isCut && ' Only the end is shown.'}
          </span>
        )}
      </div>
      {log.error && <Notice tone="warn">{log.error.message}</Notice>}
      {log.taskId !== undefined && (
        <pre
          ref={output}
          class="panel log"
          role="region"
          aria-label="Output"
          tabIndex={0}
          onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
            isFollowing.current = scrollHeight - scrollTop - clientHeight < FOLLOW_MARGIN_PX;
          }}
        >
          {log.text === '' ? <i>Nothing has been written.</i> : log.text.replace(COLOUR_CODES, '')}
        </pre>
      )}
    </>
  );
}
