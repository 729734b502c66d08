import { MAX_FILE_BYTES } from '../limits.js';
import { checkPool } from '../parse-pools.js';
import { isMap } from '../plain-data.js';
import { fileError, JobSpecError } from '../problems.js';
import { textOf, type Source } from '../text/decode.js';
import { checkJob } from '../validate.js';
import { convertAurora } from './aurora/job.js';
import { auroraJobsIn } from './aurora/saved.js';
import { convertChronos, softNameOf } from './chronos/job.js';
import type { Draft } from './common.js';
import { concludeJobs, concludePools, type Conversion, type ConvertOptions, type PoolConversion } from './conclude.js';
import { convertCook } from './cook/request.js';
import { FORMAT_NAMES, formatOf, type SourceFormat } from './formats.js';
import { findMarathonApps, marathonConverter, type MarathonApp } from './marathon/groups.js';
import { convertMetronome } from './metronome/job.js';
import { convertPeloton, type PoolFinder } from './peloton/job.js';
import { PoolTree } from './peloton/pool-tree.js';
import { convertResourcePools, type PoolDraft } from './peloton/pool.js';
import { mistakeIn, readValues } from './read.js';

export interface Conversions {
  readonly pools: readonly PoolConversion[];
  readonly jobs: readonly Conversion[];
  /** The files that could not be read at all, by their names. */
  readonly errors: ReadonlyMap<string, JobSpecError>;
}

/** What a job needs to know of the other files. */
interface Others {
  readonly findPool: PoolFinder;
  readonly convertApp: (app: MarathonApp) => Draft;
  /** Of Chronos' jobs with `softError`. */
  readonly softNames: ReadonlySet<string>;
}

/** A job can name a pool or a job of another file, so it is converted once all files are read. */
interface Contents {
  readonly pools?: readonly PoolDraft[];
  readonly softNames?: readonly string[];
  readonly marathonApp?: MarathonApp;
  readonly job?: (others: Others) => Draft;
}

const ready = (draft: Draft): Contents => ({ job: () => draft });

const READERS: Readonly<Record<SourceFormat, (value: unknown) => Contents[]>> = {
  marathon: (value) =>
    findMarathonApps(value).map((app) => ({ marathonApp: app, job: ({ convertApp }) => convertApp(app) })),
  peloton: (value) => [{ job: ({ findPool }) => convertPeloton(value, findPool) }],
  chronos: (value) => [{ softNames: softNameOf(value), job: ({ softNames }) => convertChronos(value, softNames) }],
  metronome: (value) => [ready(convertMetronome(value))],
  cook: (value) => convertCook(value).map(ready),
  aurora: (value) => auroraJobsIn(value).map(convertAurora).map(ready),
};

const NOTHING_TO_CONVERT = 'The file has no app or job to convert.';
const UNKNOWN_FORMAT =
  'This is neither Marathon\'s format, which has "id" or "apps", nor Peloton\'s ("defaultconfig" or "defaultspec"), ' +
  'Chronos\' ("name" and "command"), Metronome\'s ("id" and "run"), Cook\'s ("jobs") or Aurora\'s ("task"). ' +
  'If it is one of them, name that with --from.';

/** Converts each app or job of another scheduler's file. Throws a `JobSpecError` if the file has none. */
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
      return readFile(textOf(source, MAX_FILE_BYTES), options.from);
    } catch (error) {
      if (!(error instanceof JobSpecError)) throw error;
      errors.set(name, error);
      return [];
    }
  });
  const tree = new PoolTree(contents.flatMap(({ pools = [] }) => pools));
  const pool = options.pool && tree.nameOf(options.pool);
  const others: Others = {
    findPool: (config) => tree.poolOf(config, pool),
    convertApp: marathonConverter(contents.flatMap(({ marathonApp }) => marathonApp ?? [])),
    softNames: new Set(contents.flatMap(({ softNames = [] }) => softNames)),
  };
  const drafts = contents.flatMap(({ job }) => job?.(others) ?? []);
  return { pools: concludePools(tree, options), jobs: concludeJobs(drafts, { ...options, pool }), errors };
}

function readFile(text: string, from: SourceFormat | undefined): Contents[] {
  try {
    const found = readValues(text).flatMap((value) => contentsOf(value, from));
    if (found.length === 0) throw fileError(NOTHING_TO_CONVERT);
    return found;
  } catch (error) {
    throw error instanceof JobSpecError ? (mistakeIn(text) ?? error) : error;
  }
}

function contentsOf(value: unknown, from: SourceFormat | undefined): Contents[] {
  if (!isMap(value)) throw fileError('The file must hold maps of keys and values, in JSON or YAML.');
  const pools = (from ?? 'peloton') === 'peloton' ? convertResourcePools(value) : undefined;
  if (pools) return pools.length > 0 ? [{ pools }] : [];
  if ('cron' in value && 'id' in value && !('run' in value))
    throw fileError(
      'This is a Metronome schedule without its job. Put it into the job\'s file, in the list "schedules".',
    );
  const detected = formatOf(value);
  if (!detected && !checkJob(value).faults) throw fileError('This is a Paceline job already, and needs no converting.');
  const format = from ?? detected;
  if (!format) {
    const isPool = ['limit', 'reservation', 'share'].some((key) => key in value);
    if (isPool && checkPool(value, undefined).faults.length === 0)
      throw fileError('This is a Paceline pool already, and needs no converting.');
    throw fileError(UNKNOWN_FORMAT);
  }
  const contents = READERS[format](value);
  return detected && detected !== format ? contents.map((each) => withHint(each, detected)) : contents;
}

/** If a job is wrong in the format that the user named, the likely cause is that name. */
function withHint({ job, ...rest }: Contents, detected: SourceFormat): Contents {
  const message = `It looks like the format of ${FORMAT_NAMES[detected]}. Try --from ${detected}.`;
  const hinted = (draft: Draft): Draft =>
    draft.findings.some(({ kind }) => kind === 'invalid')
      ? { ...draft, findings: [{ kind: 'invalid', path: '', message }, ...draft.findings] }
      : draft;
  return { ...rest, job: job && ((others) => hinted(job(others))) };
}
