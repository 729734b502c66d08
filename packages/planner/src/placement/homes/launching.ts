// An instance with volumes is launched outside the queue, since only one agent will do and its room is reserved.
import { needBeyond, type Room } from '@paceline/taskbuilder';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import { required } from '../../records/assert.js';
import { launchedStatus, Task } from '../../tasks/task.js';
import { covers } from '../../volumes/amounts.js';
import type { Volume } from '../../volumes/home.js';
import { isBeyondCaps } from '../caps.js';
import { NO_EARMARKS } from '../earmarks/earmark.js';
import type { AgentOffers } from '../offer-index.js';
import { PendingGroup, sizesOfRoom } from '../pending-group.js';
import { shortOf } from '../shortages.js';
import { STACK } from '../stack.js';
import type { HomeNeeds } from './needs.js';
import { charge, limitLackOf } from './reserving.js';
import { labelsFor } from './shown.js';
import type { Visit } from './visit.js';
import type { Wish } from './wishes.js';

/** The instance as the stack's stages would see it. */
export function asGroup(job: Job, instance: number, template: Template, { context, work }: HomeNeeds): PendingGroup {
  const group = new PendingGroup(job, template, work.constraintsOf(job).of(template), 0, context.nowMs);
  group.pending.add(instance);
  return group;
}

/** Whether the instance waits for a task, and may have one. */
export const isAdmitted = (wish: Wish, around: HomeNeeds): boolean => wish.home.isDue && mayHaveTask(wish, around);

/** Whether the instance has no task and may get one, now or after its back-off. */
export function mayHaveTask({ home, job, task, next }: Wish, around: HomeNeeds): boolean {
  if (task || !job || !next) return false;
  const group = asGroup(job, home.instance, next, around);
  return STACK.admit.every((admits) => admits(group, around));
}

/** Makes the task if the offers have its volumes and its reservation. Otherwise the home may be told what lacks. */
export function launch(wish: Wish, visit: Visit, room: Room, around: HomeNeeds): Task | undefined {
  const { context, tasks, volumes } = around;
  const { home, job, next: template, attached, totalMilli } = wish;
  const [first] = attached;
  if (!job || !template || !first) return undefined;
  if (attached.length < template.volumes.length || !attached.every((volume) => visit.shows(volume))) return undefined;

  const ownMilli = visit.reservedFor(first);
  if (!covers(ownMilli, totalMilli)) {
    // What can be reserved is reserved first. The rest is the role's already.
    const builder = visit.newBuilder(template.need.part);
    builder.reserve(template.taskNeed.scalarsMilli, labelsFor(first.record));
    if (!visit.mayTakeRoom || builder.operations.length > 0) return undefined;
  }
  const rest = needBeyond(template.taskNeed, new Map(Object.entries(ownMilli)));
  if (room.countFits(rest) === 0) {
    home.lack = shortOf(room.shortages(rest), '', 'on offer', 0).lacks;
    return undefined;
  }
  const version = job.versionOf(template);
  const pool = isBeyondCaps({ job, version, template }, around) ? job.pool.name : charge(wish, around);
  home.lack = pool === undefined ? undefined : limitLackOf(pool);
  if (pool !== undefined) return undefined;

  room.take(rest, 1);
  for (const volume of attached) {
    volume.restsUntilMs = 0;
    volume.failure = undefined;
    if (volume.record.phase !== 'used') volumes.save(volume, { phase: 'launched' });
  }
  const named = (name: string): Volume => required(home.keptOf([{ name }])[0], 'a volume');
  const own = {
    labels: labelsFor(first.record),
    volumes: template.volumes.map(({ name, path }) => ({ id: named(name).record.id, path })),
  };
  const { agent } = visit;
  const [firstRun, launchedAtMs] = [context.runs.next(), context.nowMs];
  const origin = {
    ...{ jobId: job.id, job: job.name, version: version.record.version, execution: job.record.execution },
    ...{ agent, hostname: agent.info.hostname, launchedAtMs, firstRun },
  };
  const task = new Task(origin, firstRun, home.instance, launchedStatus(launchedAtMs), { job, version, template, own });
  tasks.add(task);
  home.isDue = false;
  return task;
}

/** The offers as a pass hands them to the launches. */
export function asAgentOffers({ agent, role, except }: Visit, room: Room): AgentOffers {
  return {
    ...{ agent, role, except, room, sizes: sizesOfRoom(room), access: 'open', earmarks: NO_EARMARKS },
    ...{ isOnGpuAgent: agent.hasGpus, ticket: 0, twin: undefined, isDropped: true },
  };
}
