// What `why` says of room and agents, and what to change.
import { counted, countedDoing } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import type { Job } from '../jobs/job.js';
import type { EarmarkCause } from '../placement/earmarks/earmark.js';
import type { Survey } from '../placement/explain.js';
import type { PendingGroup } from '../placement/pending-group.js';
import type { Placement } from '../placement/placement.js';
import { constraintAdvice } from './why-constraints.js';
import { holderReasons } from './why-holders.js';
import { standingReasons } from './why-pools.js';
import { describeFailure, listed } from './wording.js';

const MAX_RESTS_TOLD = 3;

const EARMARK_CAUSES: Readonly<Record<EarmarkCause, string>> = {
  daemon: "a daemon's task can go nowhere else",
  gang: 'it is the first gang in the queue',
  priority: 'it outranks other work',
  preemption: 'it may preempt other work',
  replacement: 'it replaces a task that has ended',
  share: 'its pool has less than is due to it',
  starved: 'smaller tasks kept overtaking it',
  volume: 'it has volumes there',
};

const hostnamesOf = (agents: readonly Agent[]): string => listed([...new Set(agents.map(({ info }) => info.hostname))]);

export function placementReasons(group: PendingGroup, survey: Survey, unplaced: number, around: Placement): string[] {
  const { agents, agentsWithRoom, obstacles, nearestMiss } = survey;
  const waiting = countedDoing(unplaced, 'instance', 'waits', 'wait');
  if (agents === 0) return [`${waiting}, and Mesos has shown no agents. Check the agents and the scheduler's roles.`];
  if (agentsWithRoom > 0) return [`${waiting} for offers; ${counted(agentsWithRoom, 'agent')} had room at last sight.`];
  const causes = obstacles.map(({ obstacle, agents }) => `${agents.toLocaleString('en-US')} ${obstacle}`).join(', ');
  return [
    `${waiting} for room. Of ${counted(agents, 'agent')}: ${causes}.`,
    ...(nearestMiss ? [`The nearest miss is ${nearestMiss.hostname}: ${nearestMiss.lacks}.`] : []),
    ...constraintAdvice(group, around),
    ...holderReasons(survey, around),
    ...(group.state === 'queued' ? standingReasons(group, around) : []),
    ...restReasons(around),
  ];
}

function restReasons({ context, rests }: Placement): string[] {
  return [...rests.resting].slice(0, MAX_RESTS_TOLD).flatMap(({ rest, info: { hostname } }) => {
    if (!rest) return [];
    const seconds = Math.max(1, Math.ceil((rest.untilMs - context.nowMs) / 1000));
    const cause = `${hostname} rests for another ${seconds} s, since it failed to launch tasks of ${listed(rest.jobs)}.`;
    const remedy = `Once it is mended, \`paceline undrain ${hostname}\` ends the rest.`;
    return `${cause} The last was ${describeFailure(rest.lastFailure)} ${remedy}`;
  });
}

export function earmarkReasons(job: Job, { earmarks }: Placement): string[] {
  const own = [...earmarks.all].filter((earmark) => earmark.job === job && !earmark.isSealed);
  const where = (some: typeof own): string => hostnamesOf(some.map(({ agent }) => agent));
  const gathering = own.filter(({ group, cause }) => group ?? cause === 'volume');
  const backingOff = own.filter((earmark) => !gathering.includes(earmark));
  const [first] = gathering;
  return [
    ...(first ? [`Room is being gathered for it on ${where(gathering)}, since ${EARMARK_CAUSES[first.cause]}.`] : []),
    ...(backingOff.length > 0 ? [`Room is kept for it on ${where(backingOff)} during the back-off.`] : []),
  ];
}

export function avoidanceRemarks(job: Job, { failures }: Placement): string[] {
  const agents = failures.avoidedBy(job);
  if (agents.length === 0) return [];
  return [`New tasks avoid ${hostnamesOf(agents)} while another agent fits, since the job has failed there lately.`];
}
