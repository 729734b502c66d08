// Finds the Job's JSON in what Aurora prints. The scheduler's form of a job, a JobConfiguration, carries it as the
// executor's data, without the count of instances and without `update_config`.
import { isMap, valueAt } from '../../plain-data.js';
import { fileError } from '../../problems.js';
import { readPlainJson } from '../../text/json.js';

const NO_JOB_JSON =
  'This Aurora job does not run under Thermos, so the file does not say what it runs. ' +
  'Convert the output of "aurora job inspect --write-json".';
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

/** The jobs of a Job, a `{ jobs }`, a JobConfiguration, or an answer of `/apibeta` that lists those. */
export function auroraJobsIn(value: unknown): unknown[] {
  const listed =
    valueAt(value, ['jobs']) ??
    valueAt(value, ['result', 'getJobsResult', 'configs']) ??
    valueAt(value, ['result', 'jobSummaryResult', 'summaries']);
  if (Array.isArray(listed)) return listed.flatMap((item) => auroraJobsIn(valueAt(item, ['job']) ?? item));
  if (valueAt(value, ['responseCode']) !== undefined)
    throw fileError('This answer of Aurora lists no jobs. Convert that of getJobs or getJobSummary.');
  if (!isMap(valueAt(value, ['taskConfig']))) return [value];
  return [jobOf(valueAt(value, ['taskConfig', 'executorConfig', 'data']), valueAt(value, ['instanceCount']))];
}

/** `aurora job inspect --raw` prints a JobConfiguration as Python shows an object. Undefined for any other text. */
export function readRawInspection(text: string): unknown[] | undefined {
  const lines = text.match(/^[ \t]*JobConfiguration\(.*/gm);
  return lines?.map((line) => {
    const strings: string[] = [];
    const bare = line.replace(/u?('[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")/g, (_, literal: string) => {
      return `#${strings.push(literal.slice(1, -1)) - 1}`;
    });
    const data = strings[Number(/ExecutorConfig\([^)]*\bdata=#(\d+)/.exec(bare)?.[1])];
    // The JSON has escaped everything but ASCII, so Python has only these escapes to add.
    const json = data?.replace(/\\(.)/g, (_, character: string) => ESCAPES[character] ?? character);
    return jobOf(json, /\binstanceCount=(\d+)/.exec(bare)?.[1]);
  });
}

function jobOf(data: unknown, instances: unknown): unknown {
  const job = typeof data === 'string' ? readPlainJson(data) : undefined;
  if (!isMap(valueAt(job, ['task']))) throw fileError(NO_JOB_JSON);
  return { ...job, instances };
}
