// A thread that reads and writes job files for the API.
import { formatJob, JobSpecError, parseJobFile, type JobFile, type JobProblem } from '@paceline/jobspec';

export interface ParseRequest {
  readonly body: Uint8Array;
  readonly options: Parameters<typeof parseJobFile>[1];
}

/** An error would lose its class and its problems on the way to the main thread. */
export type ParseAnswer = { readonly file: JobFile } | { readonly problems: readonly JobProblem[] };

export default function parse({ body, options }: ParseRequest): ParseAnswer {
  try {
    return { file: parseJobFile(body, options) };
  } catch (error) {
    if (error instanceof JobSpecError) return { problems: error.problems };
    throw error;
  }
}

export function format(file: JobFile): string {
  return formatJob(file);
}
