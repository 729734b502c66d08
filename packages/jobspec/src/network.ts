import type { ContainerSpec } from '@paceline/taskbuilder';

/** Whether the task has a network of its own, into which host ports are mapped. */
export function isMapped(container: ContainerSpec | undefined): boolean {
  return container?.network === 'bridge' || container?.network === 'user';
}
