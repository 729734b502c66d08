import { MAX_USAGE_PER_PAGE, type TaskUsage } from '@paceline/api';
import { counted } from '@paceline/text';
import { Option, type Command } from 'commander';
import { parseCount } from '../../common/flags.js';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { amount, section, table, withExamples, type Column } from '../format.js';

type Resource = keyof TaskUsage['allocated'];

interface TopOptions extends ClientOptions, PageOptions {
  readonly instance?: number;
  readonly sort: Resource | 'instance';
}

export function addTopCommand(program: Command): void {
  const top = clientCommand(
    program,
    'top <job>',
    "show the cpus and memory that a job's tasks use, against what they have",
  )
    .option('-i, --instance <number>', 'only the tasks of one instance', parseCount)
    .addOption(
      new Option('--sort <key>', 'the order of the rows').choices(['instance', 'cpus', 'mem']).default('instance'),
    );
  withExamples(withPaging(top, MAX_USAGE_PER_PAGE), 'top web', 'top web --sort mem --limit 0').action(showUsage);
}

async function showUsage(name: string, options: TopOptions): Promise<void> {
  const client = connect(options);
  const { instance, sort } = options;
  const list = await fetchList(options, (page) => client.call('listUsage', { name, query: { instance, ...page } }));
  const rankOf = (task: TaskUsage): number => (sort === 'instance' ? task.instance : -(task.used[sort] ?? -1));
  const tasks = list.items.toSorted((a, b) => rankOf(a) - rankOf(b));
  show(options, { ...list, items: tasks }, () => {
    if (tasks.length === 0) return [`No live tasks. "paceline why ${name}" says if the job waits.`];
    return [
      ...table(tasks, [
        ['INSTANCE', (task) => task.instance],
        ['HOST', (task) => task.hostname],
        ...columnsOf('cpus', 'CPUS', 'CPU%'),
        ...columnsOf('mem', 'MEM (MiB)', 'MEM%'),
        ['TASK', (task) => `${task.taskId}${task.executorId === undefined ? '' : ' *'}`],
      ]),
      ...(tasks.some(({ executorId }) => executorId)
        ? ['', '* The figures are those of its custom executor, with all that it runs.']
        : []),
      ...section('Missing figures', problemLines(tasks)),
    ];
  });
}

function columnsOf(resource: Resource, heading: string, shareHeading: string): Column<TaskUsage>[] {
  const share = ({
    used: { [resource]: used },
    allocated: { [resource]: allocated },
  }: TaskUsage): string | undefined =>
    used === undefined || allocated === 0 ? undefined : `${Math.round((100 * used) / allocated)}%`;
  return [
    [heading, ({ used, allocated }) => `${used[resource] ?? '-'}/${amount(allocated[resource])}`],
    [shareHeading, share],
  ];
}

/** One line for each cause on each host. */
function problemLines(tasks: readonly TaskUsage[]): string[] {
  const groups = new Map<string, TaskUsage & { count: number }>();
  for (const task of tasks.filter(({ problem }) => problem)) {
    const key = JSON.stringify([task.hostname, task.problem]);
    groups.set(key, { ...task, count: (groups.get(key)?.count ?? 0) + 1 });
  }
  return [...groups.values()].map(
    ({ count, taskId, hostname, problem = '' }) =>
      `${count === 1 ? taskId : counted(count, 'task')} on ${hostname}: ${problem}`,
  );
}
