import type { Need, Room } from '@paceline/taskbuilder';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { Pool } from '../pools/pool.js';
import type { ConstraintCounts } from './constraints/counts.js';
import type { Avoidance } from './failures/avoidance.js';

/** Agents and waiting work are indexed by these. Ports and other resources are checked after the index. */
export const INDEXED = ['cpus', 'mem', 'disk', 'gpus'];

export function sizesOfRoom(room: Room): number[] {
  return INDEXED.map((name) => room.scalarMilli(name));
}

export function sizesOfNeed(need: Need): number[] {
  return INDEXED.map((name) => need.scalarsMilli.find((scalar) => scalar.name === name)?.milli ?? 0);
}

/** The pending instances of a job that share a template. It keeps its place in the queue when the job is changed. */
export class PendingGroup {
  readonly job: Job;
  template: Template;
  constraints: ConstraintCounts;
  pending = new InstanceSet();
  /** Offers are not matched against a `parked` group: no known agent could take it, or its job is being swept. */
  state: 'idle' | 'queued' | 'parked' = 'idle';
  /** Breaks ties in the queue: first come, first served. */
  readonly ticket: number;
  waitingSinceMs: number;
  /** When it last got a task, or began to wait. */
  servedAtMs: number;
  /** Set while its job has failed somewhere lately. */
  avoidance: Avoidance | undefined = undefined;
  earmarkCount = 0;
  /** The instances for which a preemption keeps room. */
  readonly preempting = new InstanceSet();
  /** No agent was worth an earmark, so it looks again only at this time. */
  looksForEarmarkAtMs = 0;
  /** The same, for headroom under a limit. */
  looksForHeadroomAtMs = 0;
  /** As last seen by the queue. */
  queuedIn: Pool | undefined = undefined;
  rank: readonly number[] = [];
  sizes: readonly number[] = [];
  countedPending = 0;

  constructor(job: Job, template: Template, constraints: ConstraintCounts, ticket: number, nowMs: number) {
    this.job = job;
    this.template = template;
    this.constraints = constraints;
    this.ticket = ticket;
    this.waitingSinceMs = this.servedAtMs = nowMs;
  }
}
