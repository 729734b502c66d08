// Reads any YAML or JSON file as job files are read. It does not load the job's schema.
import { JobSpecError, type Position } from './problems.js';
import { textOf, type Source } from './text/decode.js';
import { readYaml } from './text/yaml.js';

export { JobSpecError, type JobProblem, type Position } from './problems.js';
export { textOf, type Source } from './text/decode.js';

export interface TextDocument {
  /** Maps, lists and texts. `1.10` and `true` are the text that was written, and a key without a value has null. */
  readonly value: unknown;
  /** The place of the deepest key or item on the path that the file has. */
  locate(path: readonly (string | number)[]): Position;
}

/** Every document of the file that is not empty. Throws a `JobSpecError` that has the line of each problem. */
export function readDocuments(source: Source, maxBytes: number): TextDocument[] {
  const documents = readYaml(textOf(source, maxBytes), { maxBytes, isText: () => true });
  const problems = documents.flatMap((document) => document.problems);
  if (problems.length > 0) throw new JobSpecError(problems);
  return documents;
}
