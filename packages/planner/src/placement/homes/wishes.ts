// What should be reserved for an instance with volumes. It follows from the job and its tasks, and changes nothing.
import type { Agent } from '../../cluster/agent.js';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import type { Amounts } from '../../records/volumes.js';
import type { Task } from '../../tasks/task.js';
import { amountsOf, asNeed, beyond, covers, larger, NOTHING } from '../../volumes/amounts.js';
import type { Home, Volume } from '../../volumes/home.js';
import type { Surroundings } from '../stages.js';

export interface Wish {
  readonly home: Home;
  readonly job: Job | undefined;
  /** The instance's task, unless it has none or that was given up. */
  readonly task: Task | undefined;
  /** What its next task would be, if it should have one and that would stay here. */
  readonly next: Template | undefined;
  /** The volumes of either task. The scalars are reserved under the first one's label. */
  readonly attached: readonly Volume[];
  /** The volume that ties the instance to `agent`. It is a detached one if no other is left. */
  readonly anchor: Volume | undefined;
  readonly agent: Agent | undefined;
  /** What should be reserved in all, and the part of it that no task holds. */
  readonly totalMilli: Amounts;
  readonly spareMilli: Amounts;
}

export function wishOf(home: Home, { volumes, cluster }: Pick<Surroundings, 'volumes' | 'cluster'>): Wish {
  const { instance } = home;
  const job = volumes.jobOf(home);
  const [task] = volumes.tasksOf(home);
  const due = task && job?.isDueToMove(instance) ? job.target.templateFor(instance) : job?.templateFor(instance);
  // New volumes are made beside the old ones, since a rollback may want both.
  const kept = due?.volumes.length ? home.kept.find(({ record }) => record.role === due.role) : undefined;
  const next = kept && job?.wants(instance) ? due : undefined;
  const ofNext = home.keptOf(next?.volumes ?? []);
  const present = task?.assignment?.template;
  const ofTask = home.keptOf(present?.volumes ?? []).filter(({ record }) => record.phase !== 'creating');
  const attached = [...new Set([...ofTask, ...ofNext])];
  const heldMilli = ofTask.length > 0 ? amountsOf(present?.taskNeed) : NOTHING;
  const totalMilli = larger(heldMilli, amountsOf(next?.taskNeed));
  const anchor = attached[0] ?? (next && kept);
  const agent = cluster.agents.get(anchor?.record.agentId ?? '');
  return { home, job, task, next, attached, anchor, agent, totalMilli, spareMilli: beyond(totalMilli, heldMilli) };
}

/** Whether more may be reserved under the volume's label than the instance has a use for. */
export function hasExcess({ attached, totalMilli }: Wish, volume: Volume): boolean {
  return !covers(volume === attached[0] ? totalMilli : NOTHING, volume.record.reservedMilli);
}

/** Whether all that the next task needs has been seen reserved, so that the present one may stop. */
export function isGrown({ home, next, spareMilli }: Wish): boolean {
  const created = home.keptOf(next?.volumes ?? []).filter(({ record }) => record.phase !== 'creating');
  return created.length === (next?.volumes.length ?? 0) && covers(home.grownMilli, spareMilli);
}

/** The pool whose limit leaves no room to reserve this much more. */
export function poolAtLimit({ pool }: Job, moreMilli: Amounts): string | undefined {
  return pool.stoppedAt(asNeed(moreMilli))?.name;
}
