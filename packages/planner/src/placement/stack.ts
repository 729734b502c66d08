// Where pending work goes, stage by stage. Placing, parking and `why` all run these same lists.
import {
  isLargeEnough,
  isInRegion,
  keepsDirectoriesApart,
  meetsCountingConstraints,
  meetsFixedConstraints,
  takesTasks,
} from './agent-filters.js';
import { withinBorrowing, withinMaxRunning, withinPoolLimits } from './caps.js';
import { chooseAgentsToEarmark } from './earmarks/choice.js';
import { badness } from './failures/avoidance.js';
import { canHoldVolumes } from './homes/first-home.js';
import { withReadableSecrets } from './needed-secrets.js';
import { avoidsFailures, hasRoom, isNotEarmarked, isOfferedToRole, sparesGpus } from './offer-filters.js';
import { keepsOneToAnAgent } from './own-agents.js';
import { isReleased } from './release.js';
import type { Admission, AgentFilter, OfferFilter, Order, Scorer } from './stages.js';

export const byPriority: Order = ({ job }) => 0 - job.policy.priority;
/** The job that holds the least goes first, and a rollout gets back the places that it frees. */
export const byShare: Order = ({ job }, { tasks }) =>
  job.record.rollout?.state === 'rolling' && !job.awaitsPromotion ? -1 : tasks.of(job).shareMilli;
export const byAge: Order = ({ ticket }) => ticket;

export const mayLaunch: Admission = ({ job }, { controls }) => controls.mayLaunch(job.record);
/** Gangs wait in a stage of their own, `gangs/`, which asks the other admissions. */
export const isNoGang: Admission = ({ job }) => !job.policy.gang;
export const hasItsSecrets: Admission = (group, around) => withReadableSecrets.count(group, around) > 0;
/** Each end of a task has its job reviewed, so a job at its `maxRunning` can wait outside the queue. */
export const isBelowMaxRunning: Admission = (group, around) => withinMaxRunning.count(group, around) > 0;

/** A job that packs counts no tasks here, so it takes the first that fits: the index gives it the fullest agents first. */
export const fewestOfTheJob: Scorer = ({ constraints }, { agent }) => constraints.tasksOn(agent);

/** It outweighs any count of tasks. */
export const fewestFailures: Scorer = ({ avoidance }, { agent }) => badness(avoidance?.setbacks.get(agent)) * 1e9;

export const STACK = {
  /** Which work of one pool goes first. `pools/` has the order among pools. */
  order: [byPriority, byShare, byAge],
  /** Whether it may be placed at all. */
  admit: [mayLaunch, isReleased, hasItsSecrets, isBelowMaxRunning, isNoGang],
  /** How many more tasks its job may have, on any agent. */
  caps: [withReadableSecrets, withinMaxRunning, withinPoolLimits, withinBorrowing],
  /** Whether the agent could take the task if nothing ran there. Work that no agent could take is parked. */
  agentFilters: [takesTasks, isInRegion, meetsFixedConstraints, isLargeEnough] satisfies AgentFilter[],
  /** How many more it could take, given where the job's tasks are. */
  neighbourFilters: [keepsOneToAnAgent, keepsDirectoriesApart, meetsCountingConstraints] satisfies AgentFilter[],
  /** How many its offers can take now. */
  offerFilters: [
    isOfferedToRole,
    sparesGpus,
    avoidsFailures,
    isNotEarmarked,
    hasRoom,
    canHoldVolumes,
  ] satisfies OfferFilter[],
  /** Which of the agents that pass is best. */
  scorers: [fewestFailures, fewestOfTheJob],
  /** Where room is gathered for work that has found none. */
  postFilter: chooseAgentsToEarmark,
} as const;
