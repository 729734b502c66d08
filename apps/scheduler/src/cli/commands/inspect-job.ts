// jobs, tasks, history and why.
import { ago } from '@paceline/api';
import type { Command } from 'commander';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { section, table, withExamples } from '../format.js';
import { progressText, taskTable } from '../job-text.js';
import { addTasksCommand } from './tasks.js';

const HISTORY_TASKS = 10;

export function addInspectJobCommands(program: Command): void {
  const jobs = clientCommand(program, 'jobs [search]', 'list the jobs, or those with a text in their name');
  withExamples(withPaging(jobs, 1000), 'jobs', 'jobs web --json').action(listJobs);

  addTasksCommand(program);

  const history = clientCommand(program, 'history <job>', "show a job's versions and latest ended tasks");
  withExamples(history, 'history web').action(showHistory);

  const why = clientCommand(program, 'why <job>', 'say why a job waits');
  withExamples(why, 'why web').action(async (name: string, options: ClientOptions) => {
    const explanation = await connect(options).call('explainJob', { name });
    show(options, explanation, () => explanation.reasons);
  });
}

async function listJobs(search: string | undefined, options: ClientOptions & PageOptions): Promise<void> {
  const client = connect(options);
  const list = await fetchList(options, (page) => client.call('listJobs', { query: { search, ...page } }));
  show(options, list, () => {
    if (list.items.length === 0) {
      return [
        search === undefined ? 'No jobs. Submit one with "paceline run FILE".' : `No job's name has "${search}".`,
      ];
    }
    return table(list.items, [
      ['NAME', (job) => job.name],
      ['KIND', (job) => job.kind],
      ['STATUS', (job) => job.status],
      ['VERSION', (job) => job.version],
      ['UPDATED', (job) => ago(job.updatedAt)],
      ['INSTANCES', progressText],
    ]);
  });
}

async function showHistory(name: string, options: ClientOptions): Promise<void> {
  const client = connect(options);
  const [{ rollbackVersion }, { items: versions }, { items: tasks }] = await Promise.all([
    client.call('getJob', { name }),
    client.call('listVersions', { name }),
    client.call('listTasks', { name, query: { ended: true, limit: HISTORY_TASKS } }),
  ]);
  show(options, { versions, rollbackVersion, tasks }, () => [
    ...table(versions, [
      ['VERSION', (row) => row.version],
      ['CAUSE', (row) => row.cause],
      ['INSTANCES', (row) => row.spec.instances],
      ['RESULT', (row) => row.result],
      ['BY', (row) => row.actor],
      ['WHEN', (row) => row.createdAt],
    ]),
    ...(rollbackVersion === undefined
      ? []
      : ['', `"paceline rollback ${name}" returns to version ${rollbackVersion}.`]),
    ...section('Latest ended tasks', tasks.length === 0 ? [] : taskTable(tasks)),
  ]);
}
