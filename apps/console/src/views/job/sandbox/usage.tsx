import type { JobView, TaskUsage } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../../data/pages.js';
import { setQuery, type Route } from '../../../data/route.js';
import { Choice } from '../../../ui/choice.js';
import { Filter } from '../../../ui/filter.js';
import { memory, number } from '../../../ui/format.js';
import { HostLink, Meter } from '../../../ui/parts.js';
import { PagedTable, type Column } from '../../../ui/table.js';

const ORDERS = { '': 'By instance', cpus: 'Most CPU first', mem: 'Most memory first' };
const TASKS_PER_PAGE = 100;

export function Usage({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  const { instance, sort, after } = query;
  const filter = { instance: instance ? Number(instance) : undefined };
  const pages = usePages('listUsage', { name: job.name, query: filter }, TASKS_PER_PAGE);
  const rankOf = (task: TaskUsage): number =>
    sort === 'cpus' || sort === 'mem' ? -(task.used[sort] ?? -1) : task.instance;
  const data = pages.data && { ...pages.data, items: pages.data.items.toSorted((a, b) => rankOf(a) - rankOf(b)) };
  return (
    <>
      <div class="filters">
        <Choice label="Order" of={ORDERS} value={sort} onChange={(order) => setQuery({ sort: order, after })} />
        <Filter
          type="number"
          label="Instance"
          placeholder="Any instance"
          value={instance}
          onChange={(text) => setQuery({ instance: text })}
        />
        <span class="faint">
          What each live task uses, of what it asks for.
          {(pages.goOn ?? pages.goBack) && ' Pages start at the newest tasks, and each is sorted by itself.'}
        </span>
      </div>
      <PagedTable
        label="Usage"
        pages={{ ...pages, data }}
        keyOf={(task) => task.taskId}
        whenEmpty="No live tasks."
        columns={[
          ['Instance', (task) => <b title={task.taskId}>{task.instance}</b>],
          ['Host', (task) => <HostLink hostname={task.hostname} />],
          meterColumn('CPUs', 'cpus', number),
          meterColumn('Memory', 'mem', memory),
          ['Note', noteOn, 'prose'],
        ]}
      />
    </>
  );
}

function meterColumn(
  heading: string,
  resource: keyof TaskUsage['allocated'],
  format: (value: number) => string,
): Column<TaskUsage> {
  return [
    heading,
    ({ used: { [resource]: used }, allocated: { [resource]: allocated } }) =>
      used === undefined ? (
        <span class="faint">unknown, of {format(allocated)}</span>
      ) : (
        <Meter used={used} capacity={allocated} format={format} />
      ),
  ];
}

function noteOn({ problem, executorId }: TaskUsage): string | undefined {
  return problem ?? (executorId && 'The figures are those of its custom executor, with all that it runs.');
}
