import { MAX_FILE_BYTES } from '../limits.js';
import { checkPool } from '../parse-pools.js';
import { isMap } from '../plain-data.js';
import { fileError, JobSpecError } from '../problems.js';
import { textOf, type Source } from '../text/decode.js';
import { readPlainJson } from '../text/json.js';
import { readYaml } from '../text/yaml.js';
import { checkJob } from '../validate.js';
import type { Draft } from './common.js';
import { concludeJobs, concludePools, type Conversion, type ConvertOptions, type PoolConversion } from './conclude.js';
import { plainKey } from './fields.js';
import { convertMarathon } from './marathon/groups.js';
import { convertPeloton, type PoolFinder } from './peloton/job.js';
import { PoolTree } from './peloton/pool-tree.js';
import { convertResourcePools, type PoolDraft } from './peloton/pool.js';

export interface Conversions {
  readonly pools: readonly PoolConversion[];
  readonly jobs: readonly Conversion[];
  /** The files that could not be read at all, by their names. */
  readonly errors: ReadonlyMap<string, JobSpecError>;
}

/** A job can name a pool of another file, so it is converted once all files are read. */
interface Contents {
  readonly pools?: readonly PoolDraft[];
  readonly jobs?: (findPool: PoolFinder) => Draft[];
}

const TEXT_KEYS = new Set([
  ...'id name description key value cmd args arguments env labels constraints image'.split(' '),
  ...'user role owner owningteam owningTeam owning_team ldapgroups ldapGroups ldap_groups'.split(' '),
]);
const PELOTON_KEYS = 'defaultconfig defaultspec instanceconfig instancespec instancecount jobinfo config spec'.split(
  ' ',
);
const MARATHON_KEYS = 'id app apps groups pods cmd'.split(' ');
const NOTHING_TO_CONVERT = 'The file has no app or job to convert.';

/** Converts each app or job of a Marathon or Peloton file. Throws a `JobSpecError` if the file is neither. */
export function convertJobs(source: Source, options: ConvertOptions = {}): Conversion[] {
  const { jobs, errors } = convertFiles(new Map([['', source]]), options);
  if (jobs.length === 0) throw errors.get('') ?? fileError(NOTHING_TO_CONVERT);
  return [...jobs];
}

/** Converts the apps, jobs and resource pools of several files, given by their names, as one whole. */
export function convertFiles(files: ReadonlyMap<string, Source>, options: ConvertOptions = {}): Conversions {
  const errors = new Map<string, JobSpecError>();
  const contents = [...files].flatMap(([name, source]) => {
    try {
      const found = readValues(textOf(source, MAX_FILE_BYTES)).flatMap(contentsOf);
      if (found.length === 0) throw fileError(NOTHING_TO_CONVERT);
      return found;
    } catch (error) {
      if (!(error instanceof JobSpecError)) throw error;
      errors.set(name, error);
      return [];
    }
  });
  const tree = new PoolTree(contents.flatMap(({ pools = [] }) => pools));
  const pool = options.pool && tree.nameOf(options.pool);
  const drafts = contents.flatMap(({ jobs }) => jobs?.((config) => tree.poolOf(config, pool)) ?? []);
  return { pools: concludePools(tree, options), jobs: concludeJobs(drafts, { ...options, pool }), errors };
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

function contentsOf(value: unknown): Contents[] {
  const keys = isMap(value) ? Object.keys(value).map(plainKey) : [];
  const hasAny = (wanted: readonly string[]): boolean => wanted.some((key) => keys.includes(key));
  const pools = convertResourcePools(value);
  if (pools) return pools.length > 0 ? [{ pools }] : [];
  if (hasAny(PELOTON_KEYS) && !hasAny(['apiversion']))
    return [{ jobs: (findPool) => [convertPeloton(value, findPool)] }];
  if (hasAny(MARATHON_KEYS)) return convertMarathon(value).map((draft) => ({ jobs: () => [draft] }));
  if (!checkJob(value).faults) throw fileError('This is a Paceline job already, and needs no converting.');
  if (hasAny(['limit', 'reservation', 'share']) && checkPool(value, undefined).faults.length === 0)
    throw fileError('This is a Paceline pool already, and needs no converting.');
  throw fileError(
    'This is neither Marathon\'s format, which has "id" or "apps", nor Peloton\'s, which has "defaultconfig", "defaultspec" or a list of "resources".',
  );
}
