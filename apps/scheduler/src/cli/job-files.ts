import { createReadStream } from 'node:fs';
import type { JobFile } from '@paceline/jobspec';
import { messageOf } from '@paceline/mesos/errors';
import { CommandError } from '../common/errors.js';

/** Every job of every file. A fault in any of them is reported with all the others, before anything is sent. */
export async function readJobFiles(files: readonly string[]): Promise<JobFile[]> {
  const { JobSpecError, MAX_FILE_BYTES, parseJobFiles } = await import('@paceline/jobspec');
  const specs = new Map<string, JobFile>();
  const problems: string[] = [];
  for (const file of files) {
    const label = labelOf(file);
    try {
      for (const spec of parseJobFiles(await readPast(file, MAX_FILE_BYTES))) {
        if (specs.has(spec.name)) problems.push(`${label}: an earlier file has a job named ${spec.name} too.`);
        specs.set(spec.name, spec);
      }
    } catch (error) {
      const lines = error instanceof JobSpecError ? error.message.split('\n') : [`cannot be read: ${messageOf(error)}`];
      problems.push(...lines.map((line) => `${label}: ${line}`));
    }
  }
  if (problems.length > 0) throw new CommandError('invalid-job', ['Nothing was sent.', ...problems].join('\n'));
  return [...specs.values()];
}

export function labelOf(file: string): string {
  return file === '-' ? 'standard input' : file;
}

/** Stops just past the limit, which is enough for the parser to refuse a file that is endless. */
export async function readPast(file: string, limitBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  for await (const chunk of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    sizeBytes += chunk.length;
    if (sizeBytes > limitBytes) break;
  }
  return Buffer.concat(chunks);
}
