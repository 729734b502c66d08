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
  /** How many tasks use each static port. */
  readonly staticPorts = new Map<number, number>();
}
