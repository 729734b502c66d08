// The options of `docker run` that the builder adds. Mesos itself passes neither.
import type { ContainerSpec, TaskSpec } from './task-spec.js';

/** The user that the builder adds to the options of `docker run`, if any. */
export function dockerUserOf({ user, container }: Pick<TaskSpec, 'user' | 'container'>): string | undefined {
  if (!user || container?.type !== 'docker' || container.useImageUser) return undefined;
  return parameterOf(container, 'user') === undefined ? user : undefined;
}

/** The program that the builder puts in place of the image's entry point, if any: the first word of a list. */
export function dockerEntrypointOf({
  command,
  container,
}: Pick<TaskSpec, 'command' | 'container'>): string | undefined {
  if (typeof command !== 'object' || container?.type !== 'docker') return undefined;
  return parameterOf(container, 'entrypoint') === undefined ? command[0] : undefined;
}

/** Of an option that is given twice, Docker keeps the last. */
export function parameterOf({ parameters }: ContainerSpec, option: string): string | undefined {
  return parameters?.findLast(({ key }) => key === option)?.value;
}
