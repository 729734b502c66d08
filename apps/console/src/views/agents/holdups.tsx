// What a drain still waits for.
import { isDrained, type HostView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { Badge, JobLink } from '../../ui/parts.js';

export function leftText(host: HostView): string {
  if (isDrained(host)) return 'No task is there.';
  return `It has ${counted(host.serviceTasks, 'service task')} and ${counted(host.batchTasks, 'batch task')}.`;
}

export function DrainState({ host }: { host: HostView }): VNode {
  return (
    <>
      {host.maintenance && <Badge state="maintenance" />} <Badge state={isDrained(host) ? 'drained' : 'draining'} />
    </>
  );
}

export function Holdups({ of: { holdups }, limit }: { of: HostView; limit?: number }): VNode {
  const shown = holdups.slice(0, limit);
  return (
    <ul class="notes lines">
      {shown.map(({ job, cause, detail }) => (
        <li key={`${job} ${cause}`}>
          <JobLink name={job} />: {detail}
        </li>
      ))}
      {holdups.length > shown.length && <li class="faint">And {holdups.length - shown.length} more.</li>}
    </ul>
  );
}
