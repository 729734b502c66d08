import type { Conversions, ConvertOptions, SourceFormat } from '@paceline/jobspec';
import { messageOf } from '@paceline/mesos/errors';
import { counted } from '@paceline/text';
import { Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { printError } from '../../common/output.js';
import { findingLines, type Outcome } from '../convert-findings.js';
import { withExamples } from '../format.js';
import { labelOf, readInput } from '../job-files.js';
import { jobFilesAt } from '../job-folders.js';

interface Options extends ConvertOptions {
  readonly json?: boolean;
  readonly only?: 'jobs' | 'pools';
}

const FORMATS: readonly SourceFormat[] = ['marathon', 'peloton', 'chronos', 'metronome', 'cook', 'aurora'];

export function addConvertCommand(program: Command): void {
  const command = program
    .command('convert')
    .summary("turn another scheduler's files into job files and pool files")
    .description(
      'Print the apps and jobs of Marathon, Peloton, Chronos, Metronome, Cook or Aurora as Paceline jobs, ' +
        "or Peloton's resource pools as a pool file. " +
        'What differs is listed on stderr. ' +
        'An app with an unsupported feature is refused, the others are still printed, and the exit code is 1.',
    )
    .argument('<files...>', 'files of apps, groups, jobs or resource pools, folders of them, or - for standard input')
    .addOption(
      new Option('--from <format>', 'the scheduler that the files are from, instead of detecting it').choices(FORMATS),
    )
    .option('--lossy', 'drop unsupported features and list them, instead of refusing the app')
    .option('--zero-instances', 'give every job 0 instances, to scale it up later')
    .option('--pool <name>', 'put every job into this pool, such as eng.ml or /eng/ml')
    .addOption(new Option('--only <kind>', 'what to print if the files have both').choices(['jobs', 'pools']))
    .option('--json', 'print JSON: a job, or a list if there are several jobs, or any pools')
    .action(convert);
  withExamples(
    command,
    'convert app.json > web.yaml',
    'convert apps.json --lossy --zero-instances > jobs.yaml',
    'convert --from chronos jobs.json > nightly.yaml',
    'convert peloton/ --only pools > pools.yaml',
  );
}

async function convert(paths: string[], options: Options): Promise<void> {
  const { convertFiles, MAX_JOBS_FILE_BYTES } = await import('@paceline/jobspec');
  const conversions = convertFiles(await readFiles(paths), options);
  const { jobs, pools, errors } = conversions;
  const kind = options.only ?? (jobs.length === 0 ? 'pools' : 'jobs');
  const outcomes: Outcome[] =
    kind === 'jobs'
      ? jobs.map(({ job, ...rest }) => ({ ...rest, name: job?.name }))
      : pools.map(({ pool, ...rest }) => ({ ...rest, name: pool?.name }));
  const faults = [...errors].flatMap(([label, { message }]) => message.split('\n').map((line) => `${label}: ${line}`));
  if (outcomes.length === 0) throw new UserError(faults.join('\n') || `The files have no ${kind}. Leave --only out.`);

  const refused = outcomes.filter(({ name }) => name === undefined);
  const isAnyConverted = refused.length < outcomes.length;
  const text = isAnyConverted ? await fileText(conversions, kind, options.json ? 'json' : 'yaml') : '';
  if (Buffer.byteLength(text) > MAX_JOBS_FILE_BYTES) {
    const limit = `${MAX_JOBS_FILE_BYTES / 2 ** 20} MiB`;
    throw new UserError(`The jobs come to more than the ${limit} that "paceline run" takes. Convert fewer at a time.`);
  }
  process.stdout.write(text);
  printError(findingLines(outcomes, kind === 'jobs' ? 'job' : 'pool', options.lossy ?? false));
  if (isAnyConverted) printError(nextSteps(conversions, kind, paths, options));

  if (refused.length > 0) {
    const canBeDropped = refused.some(({ findings }) => findings.every((finding) => finding.kind !== 'invalid'));
    const remedy = canBeDropped ? ' Add --lossy to drop what is unsupported.' : '';
    const all = counted(outcomes.length, kind === 'jobs' ? 'job' : 'pool');
    faults.push(`${refused.length} of ${all} could not be converted.${remedy}`);
  }
  printError(faults.map((fault) => `error: ${fault}`));
  if (faults.length > 0) process.exitCode = EXIT.refused;
}

async function readFiles(paths: readonly string[]): Promise<Map<string, Buffer>> {
  const unreadable = (path: string) => (error: unknown) => {
    throw new UserError(`${labelOf(path)} cannot be read: ${messageOf(error)}`);
  };
  const files = new Map<string, Buffer>();
  for (const path of new Set(paths)) {
    for (const file of await jobFilesAt(path).catch(unreadable(path)))
      files.set(labelOf(file), await readInput(file).catch(unreadable(file)));
  }
  return files;
}

async function fileText({ jobs, pools }: Conversions, kind: Options['only'], format: 'yaml' | 'json'): Promise<string> {
  const { formatJob, formatJobs, formatPools } = await import('@paceline/jobspec');
  const [poolSpecs, jobSpecs] = [pools.flatMap(({ pool }) => pool ?? []), jobs.flatMap(({ job }) => job ?? [])];
  if (kind === 'pools') return formatPools(poolSpecs, format);
  return jobs.length === 1 && jobSpecs[0] ? formatJob(jobSpecs[0], format) : formatJobs(jobSpecs, format);
}

/** A job is refused until its pool exists, and one output cannot hold both. */
function nextSteps({ jobs, pools }: Conversions, kind: Options['only'], paths: string[], options: Options): string[] {
  const { from, lossy, zeroInstances, pool } = options;
  const flags = [
    from && `--from ${from}`,
    lossy && '--lossy',
    zeroInstances && '--zero-instances',
    pool && `--pool ${shellWord(pool)}`,
  ];
  const again = ['paceline convert', ...paths.map(shellWord), ...flags.filter(Boolean)].join(' ');
  if (kind === 'pools') {
    const first = 'Next, give this output to "paceline pool set".';
    return jobs.length > 0 ? [`${first} Then convert the jobs:`, `  ${again} --only jobs`] : [first];
  }
  if (pools.length > 0 && options.only === undefined) {
    return [
      'This output has only the jobs. Before you give it to "paceline run", create the pools:',
      `  ${again} --only pools | paceline pool set -`,
    ];
  }
  const needed = new Set(jobs.flatMap(({ job }) => job?.pool ?? []).filter((name) => name !== 'default'));
  if (needed.size === 0 || pools.length > 0) return [];
  return [`Before you run the jobs, create their pools with "paceline pool set": ${[...needed].join(', ')}.`];
}

function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
