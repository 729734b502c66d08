import type { FailedInstancesView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { Command } from 'commander';
import { parseCount } from '../../common/flags.js';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { section, table, withExamples } from '../format.js';

interface FailuresOptions extends ClientOptions, PageOptions {
  readonly execution?: number;
}

export function addFailuresCommand(program: Command): void {
  const failures = clientCommand(
    program,
    'failures <job>',
    "list a batch job's instances that failed for good, by cause",
  ).option('--execution <number>', 'those of an earlier execution', parseCount);
  withExamples(withPaging(failures, 100), 'failures report', 'failures report --execution 2').action(listFailures);
}

async function listFailures(name: string, options: FailuresOptions): Promise<void> {
  const client = connect(options);
  const { execution } = options;
  // The joined list keeps the other fields of its last page.
  const list = (await fetchList(options, (page) =>
    client.call('listFailedInstances', { name, query: { execution, ...page } }),
  )) as FailedInstancesView;
  const others = list.executions.filter((other) => other.execution !== list.execution && other.failed > 0);
  show(options, list, () => [
    `${counted(list.failed, 'instance')} of ${name} failed for good in execution ${list.execution}.`,
    ...section(
      'By cause',
      list.causes.map(({ cause, instances }) => `${counted(instances, 'instance')}: ${cause}`),
    ),
    ...section('Instances', list.items.length === 0 ? [] : instanceTable(list)),
    ...section(
      'Other executions',
      others.map((other) => `${other.execution}: ${other.failed} of ${other.instances} failed`),
    ),
  ]);
}

function instanceTable({ items }: FailedInstancesView): string[] {
  return table(items, [
    ['INSTANCE', ({ instance }) => instance],
    ['LAST TASK', ({ task }) => task?.taskId],
    ['HOST', ({ task }) => task?.hostname],
    ['CAUSE', ({ task, cause }) => task?.message?.split('\n', 1)[0] ?? cause],
  ]);
}
