// What the converters share.
import { dockerUserOf, type ContainerSpec } from '@paceline/taskbuilder';
import type { JobSpec, TaskFields } from '../job-spec.js';
import { MAX_NAME_LENGTH } from '../limits.js';
import { scalars } from '../schema/task.js';
import { formatDuration } from '../units.js';
import type { Fields, Finding } from './fields.js';

/** A task as its source gives it, which may lack what a job needs. */
export type PartialTask = Partial<TaskFields>;

/** One app or job as a converter leaves it, before it is checked. */
export interface Draft {
  readonly source: string;
  readonly job?: JobSpec;
  readonly findings: readonly Finding[];
}

/** `/prod/web` becomes `prod-web`. */
export function jobNameOf(id: string): string {
  const withoutAccents = id.normalize('NFKD').replace(/\p{M}/gu, '');
  const words = withoutAccents.split(/[^\w.-]+/).filter(Boolean);
  return words
    .join('-')
    .replace(/^[_.-]+/, '')
    .slice(0, MAX_NAME_LENGTH);
}

export function seconds(count: number): string {
  return formatDuration(count * 1000);
}

/** For the fields in which a job cannot have 0. */
export function secondsAboveZero(count: number): string {
  return formatDuration(Math.max(1, count * 1000));
}

/** Mesos refuses a task without cpus, and counts in thousandths. */
export const MIN_CPUS = 0.001;

/** For a task that asks for no memory. */
export function defaultMem(fields: Fields, key: string): number {
  const mem = scalars.mem.default;
  fields.note(key, `became ${mem} MiB, as an agent that limits memory allows a task without any only 32 MiB`);
  return mem;
}

export const NO_CHECK_BY_EXECUTOR =
  'Mesos runs no health check for a custom executor, so the service would never be ready. ' +
  'If your executor runs the check and reports its result, add healthCheck to the converted job';

export function convertParameters(parameters: readonly Fields[]): NonNullable<ContainerSpec['parameters']> {
  return parameters.flatMap((parameter) => {
    const [key = '', value = ''] = [parameter.text('key'), parameter.text('value')];
    if (key !== 'name') return [{ key, value }];
    parameter.unsupported([], 'Mesos names the container, and refuses the parameter "name"');
    return [];
  });
}

/** Neither Marathon nor Peloton tells Docker of a task's `user`, so there the container ran as its image's user. */
export function keepImageUser(
  container: ContainerSpec | undefined,
  user: string | undefined,
  report: Fields,
): ContainerSpec | undefined {
  if (!container || dockerUserOf({ user, container }) === undefined) return container;
  report.note(
    [],
    'the container keeps running as its image\'s user. To run it as "user", remove container.useImageUser',
  );
  return { ...container, useImageUser: true };
}

/** For a list of which we can carry over one item. */
export function onlyFirst([first, ...others]: readonly Fields[], reason: string): Fields | undefined {
  for (const other of others) {
    other.skipAll();
    other.unsupported([], reason);
  }
  return first;
}

export function shellWord(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
