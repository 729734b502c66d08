import type { TaskSpec } from './task-spec.js';

/** The user that the builder adds to the options of `docker run`, if any. Mesos itself never passes one. */
export function dockerUserOf({ user, container }: Pick<TaskSpec, 'user' | 'container'>): string | undefined {
  if (!user || container?.type !== 'docker' || container.useImageUser) return undefined;
  return container.parameters?.some(({ key }) => key === 'user') ? undefined : user;
}
