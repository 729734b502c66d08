// A batch job's instances that failed for good.
import type { FailedInstancesView, JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { usePages } from '../../data/pages.js';
import { href, type Route } from '../../data/route.js';
import { number } from '../../ui/format.js';
import { LogsLink } from '../../ui/logs-link.js';
import { Card, HostLink, Time } from '../../ui/parts.js';
import { PagedTable } from '../../ui/table.js';
import { Restart } from './actions.js';

type Item = FailedInstancesView['items'][number];

export function Failures({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  const execution = query.execution ? Number(query.execution) : job.execution;
  const pages = usePages('listFailedInstances', { name: job.name, query: { execution, cause: query.cause } });
  // The groups stay while another page or group loads, since one of their links has the focus.
  const latest = useRef<FailedInstancesView | undefined>(undefined);
  if (pages.data) latest.current = pages.data as FailedInstancesView;
  const mayRestart = execution === job.execution && !['stopping', 'stopped', 'deleting'].includes(job.status);
  return (
    <>
      {latest.current && <Groups job={job} failures={latest.current} cause={query.cause} />}
      <PagedTable
        label="Failed instances"
        pages={pages}
        keyOf={(item) => item.instance}
        whenEmpty={`No instance has failed for good${query.cause ? ' of this cause' : ''} in execution ${execution}.`}
        columns={[
          ['Instance', ({ instance }) => <b class="instance">{instance}</b>],
          ['Cause', ({ task, cause }) => <div class="remark">{task?.message ?? cause}</div>, 'prose'],
          ['Host', ({ task }) => task && <HostLink hostname={task.hostname} />],
          ['Failed', ({ task }) => task && <Time at={task.since} />],
          ['Actions', (item) => <ItemActions job={job} item={item} mayRestart={mayRestart} />, 'buttons'],
        ]}
      />
    </>
  );
}

function Groups(props: { job: JobView; failures: FailedInstancesView; cause: string | undefined }): VNode | null {
  const { execution, executions, failed, causes } = props.failures;
  if (failed === 0 && executions.length === 1) return null;
  const link = (query: Parameters<typeof href>[1]): string => href(['jobs', props.job.name, 'failures'], query);
  // The address names no execution for the present one, so that it follows a new run.
  const named = (one: number): number | undefined => (one === props.job.execution ? undefined : one);
  const byCause = [{ id: undefined, cause: 'Any cause', instances: failed }, ...causes].map((one) => ({
    text: one.cause,
    count: number(one.instances),
    href: link({ execution: named(execution), cause: one.id }),
    isChosen: one.id === props.cause,
  }));
  const byExecution = executions.map((one) => ({
    text: `Execution ${one.execution}`,
    count: `${number(one.failed)} of ${number(one.instances)}`,
    href: link({ execution: named(one.execution) }),
    isChosen: one.execution === execution,
  }));
  return (
    <div class="cards">
      <GroupList title="By execution" groups={byExecution} />
      <GroupList title="By cause" groups={byCause} />
    </div>
  );
}

interface Group {
  readonly text: string;
  readonly count: string;
  readonly href: string;
  readonly isChosen: boolean;
}

function GroupList({ title, groups }: { title: string; groups: readonly Group[] }): VNode {
  return (
    <Card title={title}>
      <ul class="groups lines">
        {groups.map((group) => (
          <li key={group.href}>
            <a href={group.href} aria-current={group.isChosen || undefined}>
              <span>{group.text}</span> <b>{group.count}</b>
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function ItemActions({
  job,
  item: { instance, task },
  mayRestart,
}: {
  job: JobView;
  item: Item;
  mayRestart: boolean;
}): VNode {
  return (
    <div class="row-actions">
      {task && (
        <LogsLink
          job={job.name}
          query={{ task: task.taskId, stream: 'stderr' }}
          label={`Logs of instance ${instance}`}
        />
      )}
      {mayRestart && <Restart job={job} instance={instance} />}
    </div>
  );
}
