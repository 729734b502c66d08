// What the converters of Chronos, Metronome, Cook and Aurora share.
import type { ContainerSpec, LaunchValue } from '@paceline/taskbuilder';
import { constraintFault, type ConstraintOperator, type JobConstraint } from '../constraints.js';
import type { JobSpec, TaskFields } from '../job-spec.js';
import { MAX_RETRIES, MAX_TEMPLATE_NAME_LENGTH } from '../limits.js';
import { unlessEmpty } from '../plain-data.js';
import { jobNameOf } from './common.js';
import type { Fields } from './fields.js';

export type Schedule = NonNullable<JobSpec['schedule']>;
export type Volumes = NonNullable<ContainerSpec['volumes']>;

export const NEEDS_NAME = 'must be given, with ASCII letters or digits in it';

/** Short enough for a job with a schedule. */
export function templateNameOf(id: string): string {
  return jobNameOf(id).slice(0, MAX_TEMPLATE_NAME_LENGTH);
}

/** `key` is the field that gave the count. */
export function cappedRetries(retries: number, fields: Fields, key: string): number | undefined {
  if (retries > MAX_RETRIES) fields.unsupported(key, `an instance has at most ${MAX_RETRIES} retries`);
  return retries > 0 ? Math.min(retries, MAX_RETRIES) : undefined;
}

export function requiredNumber(fields: Fields, key: string): number {
  if (!fields.has(key)) fields.invalid(key, 'is missing');
  return fields.number(key) ?? 0;
}

/** As a JVM prints a double. */
export function asDouble(amount: number): string {
  return Number.isInteger(amount) ? amount.toFixed(1) : String(amount);
}

/** Reads `constraints`, a list of `[attribute, operator, value]`. `operators` gives ours for each of theirs. */
export function convertTriples(
  job: Fields,
  operators: Readonly<Record<string, ConstraintOperator>>,
): JobConstraint[] | undefined {
  const constraints = job.list('constraints').flatMap((given, index) => {
    const isTriple = Array.isArray(given) && given.length === 3 && !given.some((word) => typeof word === 'object');
    const [field = '', word = '', value = ''] = isTriple ? given.map(String) : [];
    const operator = operators[word.toUpperCase()];
    if (operator) return ifSupported([field, operator, value], job, ['constraints', index]);
    const shape = `a list of an attribute, ${Object.keys(operators).join(' or ')}, and a value`;
    job.unsupported(['constraints', index], `only ${shape} is converted`);
    return [];
  });
  return unlessEmpty(constraints);
}

export function ifSupported(constraint: JobConstraint, fields: Fields, at: readonly PropertyKey[]): JobConstraint[] {
  const fault = constraintFault(constraint);
  if (fault === undefined) return [constraint];
  fields.unsupported(at, `it ${fault}`);
  return [];
}

/** The job's own variables, and those that its scheduler set, which win over them. */
export function withVariables(
  own: Readonly<Record<string, string>>,
  fixed: Readonly<Record<string, string>>,
  launchEnv: Readonly<Record<string, LaunchValue>>,
): Pick<TaskFields, 'env' | 'launchEnv'> {
  const kept = Object.entries(own).filter(([name]) => !Object.hasOwn(launchEnv, name));
  return { env: { ...Object.fromEntries(kept), ...fixed }, launchEnv };
}

/** For variables that we cannot set. Only the command shows a use of one: a script may have others. */
export function reportUnsetVariables(
  names: readonly string[],
  { command, args }: Pick<TaskFields, 'command' | 'args'>,
  fields: Fields,
  key: string,
): void {
  const words = new Set([command ?? [], args ?? []].flat().join(' ').split(/\W+/));
  for (const name of names.filter((each) => words.has(each)))
    fields.unsupported(key, `it uses ${name}, which is not set`);
  fields.note([], `does not get ${names.join(' or ')}`);
}

export function convertHostVolume(volume: Fields, defaultMode: 'ro' | 'rw'): Volumes {
  const [containerPath, hostPath] = [volume.text('containerPath'), volume.text('hostPath')];
  const mode = volume.choice('mode', { RW: 1, RO: 2 });
  if (hostPath === undefined) {
    volume.skipAll();
    volume.unsupported([], 'only volumes with a path on the host are supported');
    return [];
  }
  const given = mode === 'RO' ? 'ro' : 'rw';
  return [{ containerPath: containerPath ?? hostPath, hostPath, mode: mode ? given : defaultMode }];
}
