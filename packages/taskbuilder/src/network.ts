import type { ContainerSpec } from './task-spec.js';

/** Whether the task has a network of its own, into which host ports are mapped. */
export function mapsPorts(container: ContainerSpec | undefined): boolean {
  return container?.network === 'bridge' || container?.network === 'user';
}
