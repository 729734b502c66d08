import { OPERATORS } from './constraints.js';
import type { JobFile, JobSpec } from './job-spec.js';
import { MAX_FILE_BYTES, MAX_JOB_BYTES, MAX_JOBS_FILE_BYTES, MAX_PROBLEMS } from './limits.js';
import { itemsIn } from './parts.js';
import { valueAt, without } from './plain-data.js';
import { fileError, JobSpecError, problemOf, type JobProblem, type Path } from './problems.js';
import { JOB } from './schema/job.js';
import { shapeAt } from './schema/shape.js';
import { textOf, type Source } from './text/decode.js';
import { readPlainJson } from './text/json.js';
import { readLongYaml } from './text/long-yaml.js';
import { OPENING, UNFILLED, type VariableOptions } from './text/variables.js';
import type { YamlDocument } from './text/yaml.js';
import { checkJob, fitsSchema, type JobOptions } from './validate.js';

/** Above this, collecting every fault of a job can take seconds, so a second pass that stops at the first pays off. */
const LARGE_JOB_LENGTH = 64 * 1024;

interface ReadJob {
  readonly spec: JobSpec;
  readonly written: unknown;
}

/** Reads a file with one job, in YAML or JSON. Throws a `JobSpecError` with every problem. */
export function parseJob(source: Source, options: JobOptions & VariableOptions = {}): JobSpec {
  return readOneJob(source, options).spec;
}

/** Reads a file with one job or several: YAML documents between `---` lines, or a list. */
export function parseJobs(source: Source, { variables, onVariable }: VariableOptions = {}): JobSpec[] {
  return readJobs(source, MAX_JOBS_FILE_BYTES, { variables, onVariable }).map(({ spec }) => spec);
}

/** As `parseJob`, but `instances` stays absent if the file leaves it out. */
export function parseJobFile(source: Source, options: JobOptions & VariableOptions = {}): JobFile {
  return fileOf(readOneJob(source, options));
}

/** As `parseJobs`, but `instances` stays absent where the file leaves it out. */
export function parseJobFiles(source: Source, { variables, onVariable }: VariableOptions = {}): JobFile[] {
  return readJobs(source, MAX_JOBS_FILE_BYTES, { variables, onVariable }).map(fileOf);
}

function fileOf({ spec, written }: ReadJob): JobFile {
  return valueAt(written, ['instances']) === undefined ? without(spec, ['instances']) : spec;
}

function readOneJob(source: Source, options: JobOptions & VariableOptions): ReadJob {
  const [job, ...others] = readJobs(source, MAX_JOB_BYTES, options);
  if (!job || others.length > 0) throw fileError(`The file has ${others.length + 1} jobs. Give one at a time.`);
  return job;
}

function readJobs(source: Source, maxBytes: number, options: JobOptions & VariableOptions): ReadJob[] {
  const text = textOf(source, maxBytes);
  const isText = (keys: Path): boolean => shapeAt(JOB, keys)?.isText ?? false;
  const fromJson = options.variables && text.includes(OPENING) ? undefined : readValidJson(text, options);
  const yamlOptions = { ...options, maxBytes: Math.min(maxBytes, MAX_FILE_BYTES), isText };
  return fromJson ?? checkDocuments(readLongYaml(text, yamlOptions), options);
}

/** Whatever is not plainly right is left to the YAML reader, which knows lines and spellings. */
function readValidJson(text: string, options: JobOptions): ReadJob[] | undefined {
  const value = readPlainJson(text);
  if (!value) return undefined;
  const specs = new Map<string, ReadJob>();
  const jobs = [value].flat();
  const isLarge = text.length > jobs.length * LARGE_JOB_LENGTH;
  for (const job of jobs) {
    if (isLarge && !fitsSchema(job, options)) return undefined;
    const checked = checkJob(job, options);
    if (checked.faults || specs.has(checked.spec.name) || hasNumberAsText(job)) return undefined;
    specs.set(checked.spec.name, { spec: checked.spec, written: job });
  }
  return [...specs.values()];
}

/** A constraint's value is the one place where the schema takes a number for text, and `1.10` must not become 1.1. */
function hasNumberAsText({ constraints }: { readonly constraints?: JobSpec['constraints'] | null }): boolean {
  return !!constraints?.some(
    ([, operator, value]) => typeof value === 'number' && OPERATORS[operator].takes !== 'count',
  );
}

function checkDocuments(documents: Iterable<YamlDocument>, options: JobOptions): ReadJob[] {
  const specs = new Map<string, ReadJob>();
  const problems: JobProblem[] = [];
  for (const document of documents) {
    problems.push(...document.problems.slice(0, MAX_PROBLEMS + 1));
    if (problems.length > MAX_PROBLEMS) break;
    for (const [prefix, job] of itemsIn(document.value)) {
      if (problems.length > MAX_PROBLEMS) break;
      if (job === UNFILLED) continue;
      const checked = checkJob(job, options);
      const isRepeated = !checked.faults && specs.has(checked.spec.name);
      const faults = checked.faults ?? (isRepeated ? [{ path: ['name'], text: 'is that of an earlier job' }] : []);
      for (const fault of faults.slice(0, MAX_PROBLEMS + 1)) {
        problems.push(problemOf(fault, document.locate([...prefix, ...fault.path])));
      }
      if (!checked.faults) specs.set(checked.spec.name, { spec: checked.spec, written: job });
    }
  }
  if (problems.length > 0) throw new JobSpecError(problems);
  if (specs.size === 0) throw fileError('The file has no job. A job needs a name, resources and a command.');
  return [...specs.values()];
}
