// The key that makes a job wait for others.
import { z } from 'zod';
import { quoted, type Path } from '../problems.js';
import { section, shown, type ValueOf } from './key.js';
import { jobName } from './values.js';

export const MAX_PARENTS = 32;
const NAMES_AT_EACH_END = 25;
const CONDITIONS = ['success', 'end'] as const;

/** One job that another waits for. */
export interface Dependency {
  readonly job: string;
  readonly on: (typeof CONDITIONS)[number];
}

const dependency = section({
  job: shown(jobName, 'The name of the parent.', { required: true }),
  on: shown(z.enum(CONDITIONS), 'Whether a batch parent must have had `success`, or only have come to its `end`.', {
    absent: '`success`',
  }),
});

const parents = z
  .array(z.union([jobName, dependency], 'must be the name of a job, or a map such as { job: extract, on: end }'))
  .max(MAX_PARENTS, `must name at most ${MAX_PARENTS} jobs`);
const oneOrMore = z.union([jobName, parents], 'must be the name of a job, or a list of names or of { job, on }');

type After = ValueOf<typeof oneOrMore>;

/** What `after` says, in one form. */
export function dependenciesOf(after: After = []): readonly Dependency[] {
  return [after]
    .flat()
    .map((one) => (typeof one === 'string' ? { job: one, on: 'success' } : { on: 'success', ...one }));
}

export const after = shown(oneOrMore, `Up to ${MAX_PARENTS} jobs that it [waits for](dependencies.md).`, {
  default: [],
  blankIsAbsent: true,
  restarts: false,
  as: (value: After) => dependenciesOf(value),
});

export function checkAfter(
  job: { readonly after?: After; readonly schedule?: { readonly on?: string } },
  report: (path: Path, text: string) => void,
): void {
  if (job.schedule?.on === 'after' && dependenciesOf(job.after).length === 0)
    report(['schedule', 'on'], 'is "after", so the job needs the key after, with the jobs that make it fire');
  const seen = new Set<string>();
  dependenciesOf(job.after).forEach(({ job: name }, index) => {
    if (seen.size === seen.add(name).size) report(['after', index], `names ${quoted(name)} a second time: keep one`);
  });
}

/** A cycle's names, from a job through each parent and back to it, with the middle of a very long one left out. */
export function cycleText(names: readonly string[]): string {
  const hidden = names.length - 2 * NAMES_AT_EACH_END;
  return (hidden > 1 ? names.toSpliced(NAMES_AT_EACH_END, hidden, `(${hidden} more)`) : names).join(' -> ');
}
