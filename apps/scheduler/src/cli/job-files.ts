// The one reader of job files, for `run`, `plan` and `validate`.
import type { JobFile, JobProblem } from '@paceline/jobspec';
import { messageOf } from '@paceline/mesos/errors';
import { readBytes } from '@paceline/text/file';
import { UserError } from '../common/errors.js';
import { Claims } from './job-claims.js';
import { jobFilesAt } from './job-folders.js';
import { orderJobs } from './job-order.js';
import { checkUnused, readVariables, type VariableFlags } from './variables.js';

export interface CheckedFile {
  readonly file: string;
  /** Empty if the file has a fault of its own. */
  readonly jobs: readonly JobFile[];
  readonly problems: readonly JobProblem[];
}

export const JOB_FILES_HELP = 'job files in YAML or JSON, folders of them, or - for standard input';

/** Checks every file by each rule that needs no scheduler, whatever is wrong with the others. */
export async function checkJobFiles(paths: readonly string[], flags: VariableFlags): Promise<CheckedFile[]> {
  const { cycleText, JobSpecError, keyListsOnce, locateFaults, MAX_JOBS_FILE_BYTES, parseJobFiles } =
    await import('@paceline/jobspec');
  const given = await readVariables(flags);
  const used = new Set<string>();
  const options = { variables: given.values, onVariable: (name: string) => used.add(name) };
  const claims = new Claims();
  const checked: CheckedFile[] = [];
  const sources = new Map<string, Buffer>();

  const check = async (file: string): Promise<void> => {
    const bytes = await readInput(file, MAX_JOBS_FILE_BYTES);
    const jobs = parseJobFiles(bytes, options);
    if (jobs.some(({ after }) => after)) sources.set(file, bytes);
    checked.push({ file, jobs, problems: locateFaults(bytes, claims.add(jobs, labelOf(file)), options) });
  };
  const refuse = (file: string, error: unknown): never[] => {
    const unreadable = { message: `cannot be read: ${messageOf(error)}`, path: '' };
    checked.push({ file, jobs: [], problems: error instanceof JobSpecError ? problemsIn(error) : [unreadable] });
    return [];
  };
  for (const path of paths) {
    const files = await jobFilesAt(path).catch((error: unknown) => refuse(path, error));
    for (const file of files) await check(file).catch((error: unknown) => refuse(file, error));
  }
  const { cycles } = await orderJobs(checked.flatMap(({ jobs }) => jobs));
  checked.forEach(({ file, jobs, problems }, at) => {
    const faults = jobs.flatMap((spec, job) => {
      const cycle = cycles.get(spec);
      return cycle ? { job, path: ['after'], text: `makes the job wait for itself: ${cycleText(cycle)}` } : [];
    });
    checked[at] = { file, jobs, problems: [...problems, ...locateFaults(sources.get(file) ?? '', faults, options)] };
  });
  // A faulty file may use variables that its reader never came to.
  if (checked.every(({ problems }) => problems.length === 0)) await checkUnused(given, used);
  const shorten = keyListsOnce();
  return checked.map((each) => ({ ...each, problems: each.problems.map(shorten) }));
}

/** If the error leaves some problems out, its message says so after those that it has. */
function problemsIn({ problems, message }: Error & Pick<CheckedFile, 'problems'>): readonly JobProblem[] {
  const rest = message.slice(problems.map((problem) => problem.message).join('\n').length).trim();
  return rest === '' ? problems : [...problems, { message: rest, path: '' }];
}

export function problemLines({
  file,
  problems,
}: {
  file: string;
  problems: readonly Pick<JobProblem, 'message'>[];
}): string[] {
  return problems.map(({ message }) => `${labelOf(file)}: ${message}`);
}

/** Every job of every file, parents first. A fault in any is reported with all the others, before anything is sent. */
export async function readJobFiles(paths: readonly string[], flags: VariableFlags): Promise<JobFile[]> {
  const checked = await checkJobFiles(paths, flags);
  const problems = checked.flatMap(problemLines);
  if (problems.length > 0) throw new UserError(['Nothing was sent.', ...problems].join('\n'));
  return (await orderJobs(checked.flatMap(({ jobs }) => jobs))).ordered;
}

export function labelOf(file: string): string {
  return file === '-' ? 'standard input' : file;
}

/** A file of jobs, or standard input for `-`. */
export async function readInput(file: string, maxBytes?: number): Promise<Buffer> {
  const { MAX_FILE_BYTES } = await import('@paceline/jobspec');
  return readBytes(file === '-' ? process.stdin : file, (maxBytes ?? MAX_FILE_BYTES) / 2 ** 20);
}
