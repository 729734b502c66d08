import type { Conversion, ConvertOptions, Finding } from '@paceline/jobspec';
import { messageOf } from '@paceline/mesos/errors';
import { counted } from '@paceline/text';
import type { Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { printError } from '../../common/output.js';
import { withExamples } from '../format.js';
import { labelOf, readInput } from '../job-files.js';

interface Options extends ConvertOptions {
  readonly json?: boolean;
}

export function addConvertCommand(program: Command): void {
  const command = program
    .command('convert')
    .summary('turn a Marathon or Peloton file into job files')
    .description(
      'Print the apps of a Marathon file, or a Peloton job, as Paceline jobs. What differs is listed on stderr. ' +
        'An app with an unsupported feature is refused, the others are still printed, and the exit code is 1.',
    )
    .argument('<file>', 'an app, a list, a group, a saved /v2/apps answer or a Peloton job; - for standard input')
    .option('--lossy', 'drop unsupported features and list them, instead of refusing the app')
    .option('--zero-instances', 'give every job 0 instances, to scale it up later')
    .option('--json', 'print JSON: a job, or a list if the file has several')
    .action(convert);
  withExamples(command, 'convert app.json > web.yaml', 'convert apps.json --lossy --zero-instances > jobs.yaml');
}

async function convert(file: string, options: Options): Promise<void> {
  const { formatJob, formatJobs } = await import('@paceline/jobspec');
  const conversions = await convertFile(file, options);
  const jobs = conversions.flatMap(({ job }) => job ?? []);
  const format = options.json ? 'json' : 'yaml';
  if (jobs[0]) process.stdout.write(conversions.length === 1 ? formatJob(jobs[0], format) : formatJobs(jobs, format));

  printError(conversions.flatMap((conversion) => findingLines(conversion, options)));
  const refused = conversions.filter(({ job }) => job === undefined);
  if (refused.length === 0) return;
  const canBeDropped = refused.some(({ findings }) => findings.every(({ kind }) => kind !== 'invalid'));
  const remedy = canBeDropped ? ' Add --lossy to drop what is unsupported.' : '';
  printError([`error: ${refused.length} of ${counted(conversions.length, 'job')} could not be converted.${remedy}`]);
  process.exitCode = EXIT.refused;
}

async function convertFile(file: string, options: Options): Promise<Conversion[]> {
  const { convertJobs, JobSpecError } = await import('@paceline/jobspec');
  const label = labelOf(file);
  const bytes = await readInput(file).catch((error: unknown) => {
    throw new UserError(`${label} cannot be read: ${messageOf(error)}`);
  });
  try {
    return convertJobs(bytes, options);
  } catch (error) {
    if (!(error instanceof JobSpecError)) throw error;
    const lines = error.message.split('\n').map((line) => `${label}: ${line}`);
    throw new UserError(lines.join('\n'));
  }
}

function findingLines({ source, job, findings }: Conversion, { lossy }: Options): string[] {
  // Notes on a job that is not printed would only hide why.
  const shown = job ? findings : findings.filter(({ kind }) => kind !== 'note');
  if (shown.length === 0) return [];
  const word = ({ kind }: Finding): string => (kind === 'unsupported' && lossy && job ? 'dropped' : kind);
  const heading = job ? `${source} is converted to ${job.name}:` : `${source} is refused:`;
  return [heading, ...shown.map((finding) => `  ${word(finding)}: ${finding.message}`)];
}
