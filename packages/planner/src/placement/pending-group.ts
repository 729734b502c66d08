import type { Need, Room } from '@paceline/taskbuilder';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { ConstraintCounts } from './constraint-counts.js';

/** Agents and waiting work are indexed by these. Ports and other resources are checked after the index. */
const INDEXED = ['cpus', 'mem', 'disk', 'gpus'];

export function sizesOfRoom(room: Room): number[] {
  return INDEXED.map((name) => room.scalarMilli(name));
}

function sizesOfNeed(need: Need): number[] {
  return INDEXED.map((name) => need.scalarsMilli.find((scalar) => scalar.name === name)?.milli ?? 0);
}

/** The pending instances of a job that share a template. */
export class PendingGroup {
  readonly job: Job;
  template: Template;
  constraints: ConstraintCounts;
  readonly sizes: readonly number[];
  pending = new InstanceSet();
  /** `parked`: no known agent could take it, so offers are not matched against it. */
  state: 'idle' | 'queued' | 'parked' = 'idle';
  /** Breaks ties in the queue: first come, first served. */
  ticket = 0;
  waitingSinceMs = 0;
  /** When it last got a task, or began to wait. */
  servedAtMs = 0;
  /** As last seen by the queue. */
  rank: readonly number[] = [];
  countedPending = 0;

  constructor(job: Job, template: Template, constraints: ConstraintCounts) {
    this.job = job;
    this.template = template;
    this.constraints = constraints;
    this.sizes = sizesOfNeed(template.need);
  }
}
