// Checks what the converters made, and decides what is refused.
import { asFile } from '../format.js';
import type { JobSpec } from '../job-spec.js';
import { checkPool } from '../parse-pools.js';
import { withoutUndefined } from '../plain-data.js';
import { parentNameOf, type PoolSpec } from '../pool-spec.js';
import { formatPath, type Fault } from '../problems.js';
import { dependenciesOf } from '../schema/after.js';
import { checkJob } from '../validate.js';
import type { Draft } from './common.js';
import type { Finding } from './fields.js';
import type { SourceFormat } from './formats.js';
import type { PoolTree } from './peloton/pool-tree.js';

export interface ConvertOptions {
  /** The scheduler that the files are from. Without it, each job's format is detected. */
  readonly from?: SourceFormat;
  /** Drop unsupported features, instead of refusing the app that has them. They stay among the findings. */
  readonly lossy?: boolean;
  /** Give every job 0 instances, so that submitting it starts nothing. */
  readonly zeroInstances?: boolean;
  /** Put every job into this pool. It is a name such as `eng.ml`, or a Peloton path such as `/eng/ml`. */
  readonly pool?: string;
}

/** What became of one app or job. */
export interface Conversion {
  /** Its id or name in the file. */
  readonly source: string;
  /** Undefined when it is refused. */
  readonly job: JobSpec | undefined;
  readonly findings: readonly Finding[];
}

/** What became of one of Peloton's resource pools. */
export interface PoolConversion {
  /** Its path or name in the file. */
  readonly source: string;
  /** Undefined when it is refused. */
  readonly pool: PoolSpec | undefined;
  readonly findings: readonly Finding[];
}

interface Candidate<Spec> {
  readonly source: string;
  readonly name: string | undefined;
  readonly findings: readonly Finding[];
  readonly checked: { readonly spec?: Spec; readonly faults?: readonly Fault[] } | undefined;
}

const DAEMON_STARTS: Finding = {
  kind: 'invalid',
  path: 'kind',
  message: 'It is a daemon, which has no count and starts when it is submitted. Convert it without --zero-instances.',
};

export function concludeJobs(drafts: readonly Draft[], { lossy, zeroInstances, pool }: ConvertOptions): Conversion[] {
  const chosen = withoutUndefined({ pool, instances: zeroInstances ? 0 : undefined });
  const candidates = drafts.map(({ source, job, findings }) => ({
    source,
    name: job?.name,
    findings: zeroInstances && job?.kind === 'daemon' ? [...findings, DAEMON_STARTS] : findings,
    checked: job?.name ? checkJob(asFile({ ...job, ...chosen })) : undefined,
  }));
  const concluded = conclude(candidates, 'The job', lossy);
  const names = new Set(concluded.map(({ spec }) => spec?.name));
  return concluded.map(({ source, spec, findings }) => ({
    source,
    job: spec,
    findings: [...findings, ...missingParents(spec, names)],
  }));
}

function missingParents(spec: JobSpec | undefined, names: ReadonlySet<string | undefined>): Finding[] {
  return dependenciesOf(spec?.after)
    .filter(({ job }) => !names.has(job))
    .map(({ job }) => {
      const message = `after: ${job} is not among the converted jobs, and is awaited until it exists.`;
      return { kind: 'note', path: 'after', message };
    });
}

export function concludePools({ names }: PoolTree, { lossy }: ConvertOptions): PoolConversion[] {
  const all = new Set(names.values());
  const candidates = [...names].map(([{ path, ownName, keys, config }, name]) => {
    const parent = parentNameOf(name);
    if (parent !== undefined && !all.has(parent))
      config.note([], `needs its parent ${parent}, which is not among the converted pools. Create that first`);
    const checked = checkPool(withoutUndefined({ name, ...keys }), undefined);
    return { source: (path ?? ownName) || 'a pool without a name', name, findings: config.finish(), checked };
  });
  return conclude(candidates, 'The pool', lossy).map(({ spec, ...rest }) => ({ ...rest, pool: spec }));
}

function conclude<Spec>(
  candidates: readonly Candidate<Spec>[],
  whole: string,
  lossy = false,
): { source: string; spec: Spec | undefined; findings: Finding[] }[] {
  const byName = new Map<string | undefined, Candidate<Spec>[]>();
  for (const candidate of candidates) {
    const namesakes = byName.get(candidate.name) ?? [];
    byName.set(candidate.name, namesakes);
    namesakes.push(candidate);
  }
  return candidates.map((candidate) => {
    const { source, name, checked, findings: found } = candidate;
    const findings = [...found];
    const rival = byName.get(name)?.find((other) => other !== candidate);
    if (name && rival) {
      const message = `name: it becomes "${name}", and so does ${rival.source}. Rename one of them.`;
      findings.push({ kind: 'invalid', path: 'name', message });
    }
    // What is wrong in the source would only be said again in other words.
    if (!found.some(({ kind }) => kind === 'invalid')) {
      for (const fault of checked?.faults ?? []) {
        const path = formatPath(fault.path);
        findings.push({ kind: 'invalid', path, message: `${path || whole}, once converted, ${fault.text}.` });
      }
    }
    const isRefused = findings.some(({ kind }) => kind === 'invalid' || (kind === 'unsupported' && !lossy));
    return { source, spec: isRefused ? undefined : checked?.spec, findings };
  });
}
