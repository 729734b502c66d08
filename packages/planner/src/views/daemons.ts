// What `why` and `plan` say of a daemon's agents.
import { counted, countedDoing } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import { ConstraintCounts } from '../placement/constraints/counts.js';
import { hasRoomByCount } from '../placement/free-room.js';
import { agentOfInstance } from '../placement/own-agents.js';
import { PendingGroup } from '../placement/pending-group.js';
import { needsInstanceOn } from '../workloads/daemon-agents.js';
import { constraintAdvice } from './why-constraints.js';
import { listed } from './wording.js';

function hostsOf({ placement }: Owners, job: Job, numbers: Iterable<number>): string {
  return listed([...numbers].flatMap((number) => agentOfInstance(job, number, placement)?.info.hostname ?? []));
}

function noAgentReasons({ context, cluster, placement }: Owners, job: Job): string[] {
  const none = 'It has no instance, since no agent that takes tasks meets its constraints and role.';
  if (cluster.agentCount === 0) return [none];
  const group = new PendingGroup(job, job.target.common, new ConstraintCounts(job.target), 0, context.nowMs);
  return [none, ...constraintAdvice(group, placement)];
}

export function daemonReasons(owners: Owners, job: Job): string[] {
  if (!job.roster) return [];
  if (job.instanceCount === 0) return noAgentReasons(owners, job);
  const { roomless, cramped } = owners.replacements.of(job);
  const vacated = new InstanceSet(job.record.vacated?.instances);
  const keep = countedDoing(cramped.size, 'instance', 'keeps its old task', 'keep their old tasks');
  return [
    roomless.size > 0 && `It has no room on ${hostsOf(owners, job, roomless)}, which holds up no rollout.`,
    cramped.size > 0 && `${keep}, since a new one could not start on ${hostsOf(owners, job, cramped)}.`,
    vacated.size > 0 &&
      `The old task was stopped on ${hostsOf(owners, job, vacated)}, and the new one is yet to start.`,
  ].filter((sentence) => sentence !== false);
}

/** Gives the draft of a daemon the instances that it would have. `job` is the one that it is a draft of. */
export function draftInstances(owners: Owners, draft: Job, job?: Job): Job {
  const { roster, target } = draft;
  if (!roster) return draft;
  for (const record of job?.roster?.records() ?? []) roster.set(record);
  const ask = { job: draft, template: target.common, constraints: new ConstraintCounts(target) };
  const numbers = new InstanceSet();
  for (const [agentId, agent] of owners.cluster.agents) {
    if (!needsInstanceOn(owners, ask, agent)) continue;
    const instance = roster.numberOn(agentId) ?? roster.lowestFree;
    roster.set({ jobId: draft.id, instance, agentId, address: undefined });
    numbers.add(instance);
  }
  draft.record = { ...draft.record, instanceNumbers: numbers.toRanges() };
  return draft;
}

/** For the plan of a new daemon. Each sentence starts with a space. */
export function agentsText(owners: Owners, draft: Job): string {
  if (!draft.roster) return '';
  if (draft.instanceCount === 0) return ` ${noAgentReasons(owners, draft).join(' ')}`;
  const { placement } = owners;
  const full = [...new InstanceSet(draft.record.instanceNumbers)].filter((number) => {
    const agent = agentOfInstance(draft, number, placement);
    return agent && !hasRoomByCount(draft.target.common, agent, placement);
  });
  const lack =
    full.length > 0
      ? ` There is no room now on ${counted(full.length, 'agent')}: ${hostsOf(owners, draft, full)}.`
      : '';
  return ` That is one on each agent that its constraints and role allow.${lack}`;
}
