import { ago, JOB_CONDITIONS, type JobCondition, type JobSummary } from '@paceline/api';
import { InvalidArgumentError, type Command } from 'commander';
import { someOf } from '../../common/flags.js';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { table, withExamples, type Column } from '../format.js';
import { progressText } from '../job-text.js';

interface JobsOptions extends ClientOptions, PageOptions {
  readonly label?: string[];
  readonly condition?: JobCondition[];
  readonly pool?: string;
  readonly parent?: string;
}

export function addJobsCommand(program: Command): void {
  const jobs = clientCommand(program, 'jobs [search]', 'list the jobs, or those with a text in their name')
    .option('-l, --label <key[=value]>', 'only those with this label; repeat it to ask for several', addLabel)
    .option('--parent <job>', 'only the children of this job with a schedule')
    .option('--pool <name>', 'only those in this pool, or in one below it', parsePool)
    .option(
      '--condition <list>',
      `only these, with commas between: ${JOB_CONDITIONS.join(', ')}`,
      someOf(JOB_CONDITIONS),
    );
  const examples = [
    'jobs',
    'jobs web --json',
    'jobs --pool eng',
    'jobs --label team=search',
    'jobs --condition crash-looping,degraded',
  ];
  withExamples(withPaging(jobs, 1000), ...examples).action(listJobs);
}

/** An empty one, as from a variable that is not set, would list every job. */
function addLabel(text: string, earlier: readonly string[] = []): string[] {
  if (text === '') throw new InvalidArgumentError('Give KEY or KEY=VALUE.');
  return [...earlier, text];
}

function parsePool(text: string): string {
  if (text === '') throw new InvalidArgumentError("Give a pool's name.");
  return text;
}

async function listJobs(search: string | undefined, options: JobsOptions): Promise<void> {
  const client = connect(options);
  const { label, condition, pool, parent } = options;
  const filter = { search, label, condition, pool, parent };
  const list = await fetchList(options, (page) => client.call('listJobs', { query: { ...filter, ...page } }));
  show(options, list, () => {
    if (list.items.length === 0) return [textWithoutJobs(search, options)];
    const hasPools = list.items.some((job) => job.pool !== 'default');
    const poolColumn: Column<JobSummary> = ['POOL', (job) => job.pool];
    return table(list.items, [
      ['NAME', (job) => job.name],
      ['KIND', (job) => job.kind],
      ...(hasPools ? [poolColumn] : []),
      ['STATUS', (job) => job.status],
      ['CONDITION', (job) => job.condition],
      ['RESTARTS', (job) => job.restarts],
      ['VERSION', (job) => job.version],
      ['UPDATED', (job) => ago(job.updatedAt)],
      ['INSTANCES', progressText],
    ]);
  });
}

function textWithoutJobs(search: string | undefined, { label, condition, pool, parent }: JobsOptions): string {
  if (label ?? condition ?? pool ?? parent) return 'No job matches.';
  return search === undefined ? 'No jobs. Submit one with "paceline run FILE".' : `No job's name has "${search}".`;
}
