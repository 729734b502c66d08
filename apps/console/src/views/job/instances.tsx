import { remarkOn, TASK_STATES, type ApiRequest, type JobView, type TaskView } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { usePages } from '../../data/pages.js';
import { href, setQuery, type Route } from '../../data/route.js';
import { Action } from '../../ui/action.js';
import { Choice } from '../../ui/choice.js';
import { Filter } from '../../ui/filter.js';
import { LogsLink } from '../../ui/logs-link.js';
import { Badge, HostLink, Time } from '../../ui/parts.js';
import { ReadinessBadge } from '../../ui/readiness-badge.js';
import { PagedTable } from '../../ui/table.js';
import { Restart } from './actions.js';
import { Sidecars } from './sidecars.js';

const SELECTIONS = new Map<string, ApiRequest<'listTasks'>['query']>([
  ['all', {}],
  ['live', { ended: false }],
  ['ended', { ended: true }],
  ...TASK_STATES.map((state) => [state, { state: Array.of(state) }] as const),
]);
const CHOICES = Object.fromEntries(Array.from(SELECTIONS.keys(), (name) => [name, `Show ${name} tasks`]));

export function Instances({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  const { show = job.kind !== 'batch' ? 'live' : 'all' } = query;
  const instance = query.instance ? Number(query.instance) : undefined;
  const pages = usePages('listTasks', { name: job.name, query: { instance, ...SELECTIONS.get(show) } });
  const isRunning = !['stopping', 'stopped', 'deleting', 'succeeded'].includes(job.status);
  const isOnlyLive = ({ taskId, instance: own, ended }: TaskView): boolean =>
    !ended && !pages.data?.items.some((other) => other.instance === own && !other.ended && other.taskId !== taskId);
  return (
    <>
      <div class="filters">
        <Choice label="Tasks to show" of={CHOICES} value={show} onChange={(chosen) => setQuery({ show: chosen })} />
        <Filter
          type="number"
          label="Instance"
          placeholder="Any instance"
          value={query.instance}
          onChange={(text) => setQuery({ instance: text })}
        />
        {/* An instance that waits after a failure has no live task, and so no row with this button. */}
        {isRunning && instance !== undefined && pages.data?.items.every(({ ended }) => ended) && (
          <Restart job={job} instance={instance} />
        )}
        <span class="faint">Newest first. A pending instance has no task yet.</span>
      </div>
      <PagedTable
        label="Tasks"
        pages={pages}
        keyOf={(task) => task.taskId}
        whenEmpty={show === 'live' ? <NoLiveTask job={job} instance={instance} /> : 'No such tasks.'}
        columns={[
          ['Instance', (task) => <Instance task={task} />],
          ['Version', (task) => task.version || 'unknown'],
          ['Host', (task) => <HostLink hostname={task.hostname} />],
          ['Ports', (task) => task.ports.join(', '), 'minor'],
          ['Since', (task) => <Time at={task.since} />],
          ['Cause', (task) => remarkOn(task) && <div class="remark">{remarkOn(task)}</div>, 'prose'],
          [
            'Actions',
            (task) => (
              <div class="row-actions">
                <TaskLogs task={task} follows={isOnlyLive(task)} />
                {isRunning && !task.ended && task.stopCause === undefined && (
                  <>
                    <Restart job={job} instance={task.instance} />
                    <Kill job={job} task={task} />
                  </>
                )}
              </div>
            ),
            'buttons',
          ],
        ]}
      />
    </>
  );
}

function NoLiveTask({ job, instance }: { job: JobView; instance: number | undefined }): VNode {
  return (
    <>
      No task is live. <a href={href(['jobs', job.name], { show: 'ended', instance })}>See those that have ended.</a>
    </>
  );
}

function Instance({ task }: { task: TaskView }): VNode {
  const { taskId, instance, state, health, ended } = task;
  return (
    <>
      <b class="instance" title={taskId}>
        {instance}
      </b>{' '}
      <Badge state={state} /> {!ended && health !== 'unknown' && <Badge state={health} />}
      <ReadinessBadge task={task} />
      <Sidecars task={task} />
    </>
  );
}

/** Without `follows`, the log stays with this task when its instance gets another. */
function TaskLogs({ task: { job, taskId, instance }, follows }: { task: TaskView; follows: boolean }): VNode {
  return (
    <LogsLink job={job} query={follows ? { instance } : { task: taskId }} label={`Logs of instance ${instance}`} />
  );
}

function Kill({ job: { name, kind }, task: { taskId, instance, hostname } }: { job: JobView; task: TaskView }): VNode {
  return (
    <Action
      label="Kill"
      name={`Kill the task of instance ${instance}`}
      question={`Kill the task of instance ${instance}?`}
      isDangerous
      // The id names this very task, so no change of the job can make the request mean another.
      perform={(_fields, key) => api.call('killTask', { name, query: { taskId }, headers: { 'idempotency-key': key } })}
    >
      <p>
        <code>{taskId}</code> on {hostname} is stopped.{' '}
        {kind !== 'batch'
          ? 'Unlike a restart, this does not wait for a new task to be ready first.'
          : 'That counts as a failure, so the instance spends a retry, or fails for good if it has none left.'}
      </p>
    </Action>
  );
}
