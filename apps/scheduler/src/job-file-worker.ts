// A thread that reads job files for the API.
import { JobSpecError, parseJobFile, type JobFile, type JobProblem } from '@paceline/jobspec';

export interface ParseRequest {
  readonly body: Uint8Array;
  readonly name: string;
}

/** An error would lose its class and its problems on the way to the main thread. */
export type ParseAnswer = { readonly file: JobFile } | { readonly problems: readonly JobProblem[] };

export default function parse({ body, name }: ParseRequest): ParseAnswer {
  try {
    return { file: parseJobFile(body, { name }) };
  } catch (error) {
    if (error instanceof JobSpecError) return { problems: error.problems };
    throw error;
  }
}
