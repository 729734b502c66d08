import type { JobFile } from '@paceline/jobspec';
import { messageOf } from '@paceline/mesos/errors';
import { readBytes } from '@paceline/text/file';
import { UserError } from '../common/errors.js';

/** Every job of every file. A fault in any of them is reported with all the others, before anything is sent. */
export async function readJobFiles(files: readonly string[]): Promise<JobFile[]> {
  const { JobSpecError, parseJobFiles } = await import('@paceline/jobspec');
  const specs = new Map<string, JobFile>();
  const problems: string[] = [];
  for (const file of files) {
    const label = labelOf(file);
    try {
      for (const spec of parseJobFiles(await readInput(file))) {
        if (specs.has(spec.name)) problems.push(`${label}: an earlier file has a job named ${spec.name} too.`);
        specs.set(spec.name, spec);
      }
    } catch (error) {
      const lines = error instanceof JobSpecError ? error.message.split('\n') : [`cannot be read: ${messageOf(error)}`];
      problems.push(...lines.map((line) => `${label}: ${line}`));
    }
  }
  if (problems.length > 0) throw new UserError(['Nothing was sent.', ...problems].join('\n'));
  return [...specs.values()];
}

export function labelOf(file: string): string {
  return file === '-' ? 'standard input' : file;
}

/** A file of jobs, or standard input for `-`. */
export async function readInput(file: string): Promise<Buffer> {
  const { MAX_FILE_BYTES } = await import('@paceline/jobspec');
  return readBytes(file === '-' ? process.stdin : file, MAX_FILE_BYTES / 2 ** 20);
}
