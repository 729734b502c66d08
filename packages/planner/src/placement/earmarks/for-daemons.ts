// A daemon's instance has only one agent to wait for, so it gets its earmark at once, and beyond the cap.
import type { Offers } from '../../cluster/offers.js';
import { countAdmitted, couldTake } from '../fit.js';
import { endingTasksOn, fitsBesideServices, hasRoomByCount } from '../free-room.js';
import { hadRoomOn } from '../last-offers.js';
import { agentOfInstance } from '../own-agents.js';
import type { PendingGroup } from '../pending-group.js';
import type { Surroundings } from '../stages.js';
import { Earmark } from './earmark.js';
import type { Earmarks } from './earmarks.js';

type Needs = Surroundings & { readonly offers: Offers; readonly earmarks: Earmarks };

/** Earmarks each full agent where the task will fit once other tasks have ended, up to `most` earmarks in all. */
export function earmarkFullAgents(group: PendingGroup, most: number, around: Needs): void {
  const { context, offers, earmarks } = around;
  const { job, template } = group;
  const admitted = countAdmitted(group, around);
  for (const instance of group.pending) {
    if (earmarks.all.size >= most || group.earmarkCount >= admitted) return;
    const agent = agentOfInstance(job, instance, around);
    if (!agent || earmarks.on(agent).some((other) => other.job === job)) continue;
    if (endingTasksOn(agent, around).count === 0 || earmarks.letdownOn(job, agent) === 'short') continue;
    if (hasRoomByCount(template, agent, around) && hadRoomOn(group, agent, around)) continue;
    if (!couldTake(group, agent, around) || !fitsBesideServices(template, agent, around)) continue;
    earmarks.add(new Earmark('daemon', group, agent, context.nowMs, instance), group);
    offers.revive();
  }
}
