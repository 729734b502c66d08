import { MAX_FILE_BYTES, MAX_JOBS_FILE_BYTES } from './limits.js';
import { JobSpecError, problemOf, type JobProblem, type Position } from './problems.js';
import { textOf, type Source } from './text/decode.js';
import { readLongYaml } from './text/long-yaml.js';
import type { VariableOptions } from './text/variables.js';

type Keys = readonly (string | number)[];

/**
 * Gives their lines to faults that the caller found in a valid file, such as a name that another file has too. `job` is
 * an index into what `parseJobs` returned, and `text` continues a sentence that starts with the path.
 */
export function locateFaults(
  source: Source,
  faults: readonly { readonly job: number; readonly path: readonly (string | number)[]; readonly text: string }[],
  options: VariableOptions = {},
): JobProblem[] {
  const locators = faults.length === 0 ? [] : locatorsOf(source, options);
  return faults.map((fault) => problemOf(fault, locators[fault.job]?.(fault.path)));
}

/** One for each job. There are none for JSON that is valid, but has too many values for the YAML reader. */
function locatorsOf(source: Source, { variables }: VariableOptions): ((path: Keys) => Position)[] {
  try {
    const options = { maxBytes: MAX_FILE_BYTES, isText: () => false, variables };
    const documents = [...readLongYaml(textOf(source, MAX_JOBS_FILE_BYTES), options)];
    return documents.flatMap((document) => {
      const prefixes = Array.isArray(document.value) ? document.value.map((_job, index) => [index]) : [[]];
      return prefixes.map((prefix) => (path: Keys) => document.locate([...prefix, ...path]));
    });
  } catch (error) {
    if (error instanceof JobSpecError) return [];
    throw error;
  }
}
