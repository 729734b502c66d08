import { remarkOn, type AgentView, type TaskView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import { setQuery, type Route } from '../../data/route.js';
import { Choice } from '../../ui/choice.js';
import { LogsLink } from '../../ui/logs-link.js';
import { Badge, JobLink, Section, Time } from '../../ui/parts.js';
import { ReadinessBadge } from '../../ui/readiness-badge.js';
import { PagedTable, type Column } from '../../ui/table.js';

const SELECTIONS = { '': 'Live tasks', ended: 'Ended tasks', all: 'All tasks' };

const COLUMNS: readonly Column<TaskView>[] = [
  ['Job', (task) => <JobLink name={task.job} />, 'prose'],
  ['Instance', (task) => <span title={task.taskId}>{task.instance}</span>],
  ['State', (task) => <State task={task} />],
  ['Ports', (task) => task.ports.join(', '), 'minor'],
  ['Since', (task) => <Time at={task.since} />],
  ['Message', remarkOn, 'prose'],
  [
    'Output',
    ({ job, taskId, instance }) => (
      <LogsLink job={job} query={{ task: taskId, instance }} label={`Logs of ${job} ${instance}`} />
    ),
    'buttons',
  ],
];

export function HostTasks(props: { hostname: string; agents: readonly AgentView[]; query: Route['query'] }): VNode {
  const { hostname, agents, query } = props;
  const { show, agentId } = query;
  const ended = show === 'all' ? undefined : show === 'ended';
  // A task that was adopted after a restore has no hostname, so a lone agent's live tasks are found by its id.
  const [first, second] = agents;
  const chosenId = agentId ?? (ended === false && !second ? first?.agentId : undefined);
  const pages = usePages('listAllTasks', {
    query: { ended, agentId: chosenId, host: chosenId ? undefined : hostname },
  });
  const ids = { '': 'Every agent', ...Object.fromEntries(agents.map((agent) => [agent.agentId, agent.agentId])) };
  const filters = (
    <div class="filters">
      {(second ?? agentId) && (
        <Choice label="Agent" of={ids} value={agentId} onChange={(value) => setQuery({ agentId: value })} />
      )}
      <Choice label="Tasks to show" of={SELECTIONS} value={show} onChange={(value) => setQuery({ show: value })} />
    </div>
  );
  return (
    <Section title="Tasks" beside={filters}>
      <PagedTable
        label="Tasks"
        pages={pages}
        keyOf={(task) => task.taskId}
        whenEmpty="No such tasks."
        columns={COLUMNS}
      />
    </Section>
  );
}

function State({ task }: { task: TaskView }): VNode {
  const { state, health, ended } = task;
  return (
    <>
      <Badge state={state} /> {!ended && health !== 'unknown' && <Badge state={health} />}
      <ReadinessBadge task={task} />
    </>
  );
}
