import type { JobSpec } from '../job-spec.js';
import { MAX_FILE_BYTES } from '../limits.js';
import { isMap } from '../plain-data.js';
import { fileError, formatPath, JobSpecError } from '../problems.js';
import { textOf, type Source } from '../text/decode.js';
import { readPlainJson } from '../text/json.js';
import { readYaml } from '../text/yaml.js';
import { checkJob } from '../validate.js';
import type { Draft } from './common.js';
import { plainKey, type Finding } from './fields.js';
import { convertMarathon } from './marathon/groups.js';
import { convertPeloton } from './peloton/job.js';

export interface ConvertOptions {
  /** Drop unsupported features, instead of refusing the app that has them. They stay among the findings. */
  readonly lossy?: boolean;
  /** Give every job 0 instances, so that submitting it starts nothing. */
  readonly zeroInstances?: boolean;
}

/** What became of one Marathon app or Peloton job. */
export interface Conversion {
  /** Its id or name in the file. */
  readonly source: string;
  /** Undefined when it is refused. */
  readonly job: JobSpec | undefined;
  readonly findings: readonly Finding[];
}

const TEXT_KEYS = new Set([
  ...'id name description key value cmd args arguments env labels constraints image'.split(' '),
  ...'user role owner owningteam owningTeam owning_team ldapgroups ldapGroups ldap_groups'.split(' '),
]);
const PELOTON_KEYS = 'defaultconfig defaultspec instanceconfig instancespec instancecount jobinfo config spec'.split(
  ' ',
);
const MARATHON_KEYS = 'id app apps groups pods cmd'.split(' ');

/** Converts each app or job of a Marathon or Peloton file. Throws a `JobSpecError` if the file is neither. */
export function convertJobs(source: Source, options: ConvertOptions = {}): Conversion[] {
  const drafts = readValues(textOf(source, MAX_FILE_BYTES)).flatMap(draftsOf);
  if (drafts.length === 0) throw fileError('The file has no app or job to convert.');
  const byName = new Map<string | undefined, Draft[]>();
  for (const draft of drafts) {
    const namesakes = byName.get(draft.job?.name) ?? [];
    byName.set(draft.job?.name, namesakes);
    namesakes.push(draft);
  }
  return drafts.map((draft) => {
    const rival = byName.get(draft.job?.name)?.find((other) => other !== draft);
    return conclude(draft, rival, options);
  });
}

function readValues(text: string): unknown[] {
  const json = readPlainJson(text);
  if (json && !hasNumberAsText(json, false)) return [json].flat();
  const isText = (keys: readonly string[]): boolean => keys.some((key) => TEXT_KEYS.has(key));
  const documents = readYaml(text, { maxBytes: MAX_FILE_BYTES, isText });
  const problems = documents.flatMap((document) => document.problems);
  if (problems.length > 0) throw new JobSpecError(problems);
  return documents.flatMap((document) => document.value);
}

/** Only the YAML reader keeps the spelling of `1.10`, but it is too slow for every saved answer of a large cluster. */
function hasNumberAsText(value: unknown, isText: boolean): boolean {
  if (typeof value !== 'object' || value === null) return isText && typeof value === 'number';
  return Object.entries(value).some(([key, item]) => hasNumberAsText(item, isText || TEXT_KEYS.has(key)));
}

function draftsOf(value: unknown): Draft[] {
  const keys = isMap(value) ? Object.keys(value).map(plainKey) : [];
  const hasAny = (wanted: readonly string[]): boolean => wanted.some((key) => keys.includes(key));
  if (hasAny(PELOTON_KEYS) && !hasAny(['apiversion'])) return [convertPeloton(value)];
  if (hasAny(MARATHON_KEYS)) return convertMarathon(value);
  if (!checkJob(value).faults) throw fileError('This is a Paceline job already, and needs no converting.');
  throw fileError(
    'This is neither Marathon\'s format, which has "id" or "apps", nor Peloton\'s, which has "defaultconfig" or "defaultspec".',
  );
}

function conclude(
  { source, job, findings: found }: Draft,
  rival: Draft | undefined,
  options: ConvertOptions,
): Conversion {
  const findings = [...found];
  const checked = job?.name ? checkJob(options.zeroInstances ? { ...job, instances: 0 } : job) : undefined;
  if (job?.name && rival) {
    const message = `name: it becomes "${job.name}", and so does ${rival.source}. Rename one of them.`;
    findings.push({ kind: 'invalid', path: 'name', message });
  }
  // What is wrong in the source would only be said again in other words.
  if (!found.some(({ kind }) => kind === 'invalid')) {
    for (const fault of checked?.faults ?? []) {
      const path = formatPath(fault.path);
      findings.push({ kind: 'invalid', path, message: `${path || 'The job'}, once converted, ${fault.text}.` });
    }
  }
  const isRefused = findings.some(({ kind }) => kind === 'invalid' || (kind === 'unsupported' && !options.lossy));
  return { source, job: isRefused || checked?.faults ? undefined : checked?.spec, findings };
}
