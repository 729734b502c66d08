import type { ResourcePart } from '@paceline/core';
import { noUsage, type Usage } from '../cluster/usage.js';
import type { Task } from './task.js';

/** What we have on one agent. */
export class AgentTasks {
  /** Those in doubt included. */
  count = 0;
  liveCount = 0;
  /** Batch tasks are only counted, since nothing moves them. */
  readonly ofServices = new Set<Task>();
  readonly used: Usage = noUsage();
  /** What of that is used by tasks that keep to the reserved or the unreserved part. The first such task creates it. */
  usedInParts: Record<ResourcePart, Usage> | undefined = undefined;
  /** How many tasks use each static port. */
  readonly staticPorts = new Map<number, number>();
}
