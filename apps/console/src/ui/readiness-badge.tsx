import type { TaskView } from '@paceline/api';
import type { VNode } from 'preact';

const BADGES = {
  pending: { tone: 'busy', text: 'not ready yet' },
  passing: { tone: 'good', text: 'readiness passing' },
  failing: { tone: 'warn', text: 'not ready' },
};

/** Nothing for a task that has no readiness check, or does not run. */
export function ReadinessBadge({ task: { readiness, readinessFault } }: { task: TaskView }): VNode | null {
  if (!readiness) return null;
  const { tone, text } = BADGES[readiness];
  return (
    <>
      {' '}
      <span class={`badge ${tone}`}>{text}</span>
      {readinessFault && <div class="remark">{readinessFault}</div>}
    </>
  );
}
