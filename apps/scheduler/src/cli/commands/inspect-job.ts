// history and why.
import type { Command } from 'commander';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { section, table, withExamples } from '../format.js';
import { taskTable } from '../job-text.js';
import { addFailuresCommand } from './failures.js';
import { addFilesCommand } from './files.js';
import { addJobsCommand } from './jobs.js';
import { addTasksCommand } from './tasks.js';
import { addTopCommand } from './top.js';
import { addVersionCommands } from './versions.js';

const HISTORY_TASKS = 10;

export function addInspectJobCommands(program: Command): void {
  addJobsCommand(program);
  addTasksCommand(program);
  addFailuresCommand(program);
  addTopCommand(program);
  addFilesCommand(program);

  const history = clientCommand(program, 'history <job>', "show a job's versions and latest ended tasks");
  withExamples(history, 'history web').action(showHistory);
  addVersionCommands(program);

  const why = clientCommand(program, 'why <job>', 'say why a job waits');
  withExamples(why, 'why web').action(async (name: string, options: ClientOptions) => {
    const explanation = await connect(options).call('explainJob', { name });
    show(options, explanation, () => explanation.reasons);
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
      ['INSTANCES', ({ spec }) => spec.instances ?? 'one on each agent'],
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
