// What an agent's mode means, wherever an agent is shown.
import { causeOf, type AgentView } from '@paceline/api';
import type { VNode } from 'preact';
import { memory, number } from '../../ui/format.js';
import { Badge, HostLink, JobLink, Meter, Moment, Time } from '../../ui/parts.js';
import type { Column } from '../../ui/table.js';

export const TROUBLED_MODES: AgentView['mode'][] = ['gone', 'inactive', 'resting'];

const MEANINGS: Partial<Record<AgentView['mode'], string>> = {
  gone: 'Mesos has lost it, or it has left.',
  inactive: 'Mesos makes no offers for it.',
  unknown: 'The scheduler has not heard from Mesos yet.',
};

const EARMARK_CAUSES: Record<AgentView['earmarks'][number]['cause'], string> = {
  preemption: 'which is preempting other work',
  priority: 'which has a higher priority',
  replacement: 'which is replacing a task',
  share: 'whose pool has less than is due to it',
  gang: 'which is the first gang in the queue',
  starved: 'which has waited long',
  daemon: 'which is a daemon',
  volume: 'which has volumes here',
};

export const AGENT_COLUMNS: readonly Column<AgentView>[] = [
  ['Host', (agent) => <HostLink hostname={agent.hostname} />],
  ['Mode', (agent) => <Mode agent={agent} />, 'prose'],
  ['Tasks', ({ mode, tasks }) => (mode === 'gone' ? 'unknown' : number(tasks)), 'number'],
];

export function Mode({ agent, isFull = false }: { agent: AgentView; isFull?: boolean }): VNode {
  const { mode, drain, maintenance, rest, earmarks } = agent;
  const jobs = [...new Set(earmarks.map(({ job }) => job))];
  return (
    <>
      <Badge state={mode} /> {drain && mode !== 'draining' && <Badge state="draining" />}
      <ul class="notes faint">
        {MEANINGS[mode] && <li>{MEANINGS[mode]}</li>}
        {maintenance && (
          <li>
            Maintenance from <Moment at={maintenance.start} />
          </li>
        )}
        {rest && (
          <li>
            Until <Moment at={rest.until} />, after failed launches of {rest.jobs.join(', ')}.
            {isFull && ` The last: ${causeOf(rest.lastFailure)}`}
          </li>
        )}
        {!isFull && jobs.length > 0 && <li>Keeps room for {jobs.join(', ')}</li>}
        {isFull &&
          earmarks.map(({ job, cause, since }, at) => (
            <li key={at}>
              Keeps room for <JobLink name={job} />, {EARMARK_CAUSES[cause]}. It began <Time at={since} />.
            </li>
          ))}
      </ul>
    </>
  );
}

/** Undefined for a resource that the agent neither has nor uses, and for an agent that is gone. */
export function usageOf({ mode, used, capacity }: AgentView, resource: keyof AgentView['used']): VNode | undefined {
  const whole = capacity.scalars[resource] ?? 0;
  if (mode === 'gone' || whole + used[resource] === 0) return undefined;
  return <Meter used={used[resource]} capacity={whole} format={resource === 'mem' ? memory : number} />;
}
