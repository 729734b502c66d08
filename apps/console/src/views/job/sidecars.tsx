import type { TaskView } from '@paceline/api';
import type { VNode } from 'preact';
import { href } from '../../data/route.js';
import { Badge } from '../../ui/parts.js';

/** The state of each of a task's sidecars, with a link to its output. */
export function Sidecars({ task: { job, taskId, sidecars = [] } }: { task: TaskView }): VNode {
  return (
    <>
      {sidecars.map(({ name, state, health }) => (
        <div key={name}>
          <a href={href(['jobs', job, 'logs'], { task: taskId, sidecar: name })}>{name}</a> <Badge state={state} />{' '}
          {health !== 'unknown' && <Badge state={health} />}
        </div>
      ))}
    </>
  );
}
