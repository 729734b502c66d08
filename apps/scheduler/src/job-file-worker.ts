// A thread that reads job files and pool files for the API, and writes job files.
import { formatJob, JobSpecError, type JobFile, type JobProblem } from '@paceline/jobspec';
import { parseFile, type ParsedFile, type ParseRequest } from './server/api/parse-file.js';

/** An error would lose its class and its problems on the way to the main thread. */
export type ParseAnswer = { readonly file: ParsedFile } | { readonly problems: readonly JobProblem[] };

export default function parse(request: ParseRequest): ParseAnswer {
  try {
    return { file: parseFile(request) };
  } catch (error) {
    if (error instanceof JobSpecError) return { problems: error.problems };
    throw error;
  }
}

export function format(file: JobFile): string {
  return formatJob(file);
}
