import { ago, JOB_CONDITIONS, type JobCondition } from '@paceline/api';
import { InvalidArgumentError, type Command } from 'commander';
import { someOf } from '../../common/flags.js';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { table, withExamples } from '../format.js';
import { progressText } from '../job-text.js';

interface JobsOptions extends ClientOptions, PageOptions {
  readonly label?: string[];
  readonly condition?: JobCondition[];
}

export function addJobsCommand(program: Command): void {
  const jobs = clientCommand(program, 'jobs [search]', 'list the jobs, or those with a text in their name')
    .option('-l, --label <key[=value]>', 'only those with this label; repeat it to ask for several', addLabel)
    .option(
      '--condition <list>',
      `only these, with commas between: ${JOB_CONDITIONS.join(', ')}`,
      someOf(JOB_CONDITIONS),
    );
  const examples = ['jobs', 'jobs web --json', 'jobs --label team=search', 'jobs --condition crash-looping,degraded'];
  withExamples(withPaging(jobs, 1000), ...examples).action(listJobs);
}

/** An empty one, as from a variable that is not set, would list every job. */
function addLabel(text: string, earlier: readonly string[] = []): string[] {
  if (text === '') throw new InvalidArgumentError('Give KEY or KEY=VALUE.');
  return [...earlier, text];
}

async function listJobs(search: string | undefined, options: JobsOptions): Promise<void> {
  const client = connect(options);
  const { label, condition } = options;
  const filter = { search, label, condition };
  const list = await fetchList(options, (page) => client.call('listJobs', { query: { ...filter, ...page } }));
  show(options, list, () => {
    if (list.items.length === 0) return [textWithoutJobs(search, options)];
    return table(list.items, [
      ['NAME', (job) => job.name],
      ['KIND', (job) => job.kind],
      ['STATUS', (job) => job.status],
      ['CONDITION', (job) => job.condition],
      ['RESTARTS', (job) => job.restarts],
      ['VERSION', (job) => job.version],
      ['UPDATED', (job) => ago(job.updatedAt)],
      ['INSTANCES', progressText],
    ]);
  });
}

function textWithoutJobs(search: string | undefined, { label, condition }: JobsOptions): string {
  if (label ?? condition) return 'No job matches.';
  return search === undefined ? 'No jobs. Submit one with "paceline run FILE".' : `No job's name has "${search}".`;
}
