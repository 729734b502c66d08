import { remarkOn, TASK_STATES, type ApiRequest, type JobView, type TaskView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import { href, setQuery, type Route } from '../../data/route.js';
import { Filter } from '../../ui/filter.js';
import { Badge, Time } from '../../ui/parts.js';
import { PagedTable } from '../../ui/table.js';

const SELECTIONS = new Map<string, ApiRequest<'listTasks'>['query']>([
  ['all', {}],
  ['live', { ended: false }],
  ['ended', { ended: true }],
  ...TASK_STATES.map((state) => [state, { state: Array.of(state) }] as const),
]);

export function Instances({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  const { instance, show = job.kind === 'service' ? 'live' : 'all' } = query;
  const filter = { instance: instance ? Number(instance) : undefined, ...SELECTIONS.get(show) };
  const pages = usePages('listTasks', { name: job.name, query: filter });
  return (
    <>
      <div class="filters">
        <select
          aria-label="Tasks to show"
          value={show}
          onChange={(event) => setQuery({ show: event.currentTarget.value })}
        >
          {Array.from(SELECTIONS.keys(), (name) => (
            <option key={name} value={name}>
              Show {name} tasks
            </option>
          ))}
        </select>
        <Filter
          type="number"
          label="Instance"
          placeholder="Any instance"
          value={instance}
          onChange={(text) => setQuery({ instance: text })}
        />
        <span class="faint">Newest first. A pending instance has no task yet.</span>
      </div>
      <PagedTable
        label="Tasks"
        pages={pages}
        keyOf={(task) => task.taskId}
        whenEmpty="No such tasks."
        columns={[
          ['Instance', (task) => <b title={task.taskId}>{task.instance}</b>],
          ['State', (task) => <State task={task} />],
          ['Version', (task) => task.version || 'unknown'],
          ['Host', (task) => task.hostname],
          ['Ports', (task) => task.ports.join(', ')],
          ['Since', (task) => <Time at={task.since} />],
          ['Message', remarkOn, 'prose'],
          ['Output', (task) => <LogsLink task={task} />, 'buttons'],
        ]}
      />
    </>
  );
}

function State({ task: { state, health, ended } }: { task: TaskView }): VNode {
  return (
    <>
      <Badge state={state} /> {!ended && health !== 'unknown' && <Badge state={health} />}
    </>
  );
}

function LogsLink({ task: { job, taskId, instance } }: { task: TaskView }): VNode {
  return (
    <a href={href(['jobs', job, 'logs'], { task: taskId, instance })} aria-label={`Logs of instance ${instance}`}>
      Logs
    </a>
  );
}
