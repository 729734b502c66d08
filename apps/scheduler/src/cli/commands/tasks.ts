import { TASK_STATES, type TaskView } from '@paceline/api';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseCount } from '../../common/flags.js';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { withExamples } from '../format.js';
import { taskTable } from '../job-text.js';

interface TasksOptions extends ClientOptions, PageOptions {
  readonly host?: string;
  readonly agent?: string;
  readonly instance?: number;
  readonly state?: TaskView['state'];
  readonly live?: boolean;
  readonly ended?: boolean;
}

export function addTasksCommand(program: Command): void {
  const tasks = clientCommand(program, 'tasks [job]', 'list the tasks of a job or of all jobs, newest first')
    .option('--host <host>', 'only those on one host', parseName)
    .option('--agent <id>', 'only those on one agent', parseName)
    .option('-i, --instance <number>', 'only those of one instance', parseCount)
    .addOption(new Option('--state <state>', 'only those in one state').choices(TASK_STATES))
    .addOption(new Option('--live', 'only those that have not ended').conflicts('ended'))
    .option('--ended', 'only those that have ended');
  const examples = ['tasks web --live', 'tasks web --state failed', 'tasks --host node7 --live'];
  withExamples(withPaging(tasks, 100), ...examples).action(listTasks);
}

/** An empty one, as from a variable that is not set, would list the tasks of every host. */
function parseName(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give one that "paceline agents" lists.');
  return text;
}

async function listTasks(name: string | undefined, options: TasksOptions): Promise<void> {
  const client = connect(options);
  const { host, agent: agentId, instance, state, live, ended } = options;
  const filter = { host, agentId, instance, state: state && [state], ended: live ? false : ended };
  const list = await fetchList(options, (page) => {
    const query = { ...filter, ...page };
    return name === undefined ? client.call('listAllTasks', { query }) : client.call('listTasks', { name, query });
  });
  show(options, list, () => {
    if (list.items.length > 0) return taskTable(list.items);
    return [name === undefined ? 'No tasks.' : `No tasks. "paceline why ${name}" says if the job waits.`];
  });
}
