// Which agents a daemon has an instance on. It changes nothing, so `plan` goes by it too.
import type { Agent } from '../cluster/agent.js';
import type { Job } from '../jobs/job.js';
import { isInRegion, meetsFixedConstraints } from '../placement/agent-filters.js';
import type { Ask } from '../placement/stages.js';
import type { Task } from '../tasks/task.js';
import type { WorkloadNeeds } from './needs.js';

/** Whether its constraints and its role allow the agent. One that is merely too small is allowed, and has no room. */
export function isAllowedOn({ placement }: WorkloadNeeds, ask: Ask, agent: Agent): boolean {
  if ([isInRegion, meetsFixedConstraints].some((filter) => filter.count(ask, agent, placement) === 0)) return false;
  const { isCapacityKnown, holdings } = agent.info;
  if (!isCapacityKnown) return true;
  const { need, role } = ask.template;
  const isOthers = (name: string): boolean =>
    agent.whenEmpty(role).scalarMilli(name, need.part) === 0 &&
    (need.part === 'reserved' || [...holdings.byRole.values()].some(({ scalarsMilli }) => scalarsMilli.get(name)));
  return !need.scalarsMilli.some(({ name }) => isOthers(name));
}

/** Those that have not been given up. */
export function tasksOfDaemonOn({ tasks }: WorkloadNeeds, job: Job, agent: Agent | undefined): Task[] {
  return agent
    ? [...tasks.on(agent).ofServices].filter(({ jobId, status }) => jobId === job.id && !status.givenUp)
    : [];
}

/** Other work may need the daemons, as for its logs, for as long as it runs. */
function hasOnlyDaemons({ tasks }: WorkloadNeeds, agent: Agent): boolean {
  const { liveCount, ofServices } = tasks.on(agent);
  return (
    [...ofServices].filter(({ fate, assignment }) => fate === 'live' && assignment?.job.roster).length === liveCount
  );
}

export function askOfNewest({ placement }: WorkloadNeeds, job: Job): Ask {
  return { job, template: job.target.common, constraints: placement.work.constraintsOf(job) };
}

/** Until a promotion, the version that the other instances keep says which agents get an instance. */
export function askInForce(needs: WorkloadNeeds, job: Job, agentId: string): Ask {
  const number = job.roster?.numberOn(agentId);
  const hasInstance = number !== undefined && job.isOpen(number);
  const kept = job.canary && (hasInstance ? job.versionFor(number) : job.heldBackVersions[0]);
  if (!kept || kept === job.target) return askOfNewest(needs, job);
  const template = kept.heldBackTemplateFor(number ?? 0);
  return { job, template, constraints: needs.placement.work.constraintsOf(job).of(template) };
}

/** Whether a new version excludes the agent, whose instance stays until the rollout has ended its old task. */
export function isLeaving(needs: WorkloadNeeds, ask: Ask, agent: Agent): boolean {
  const { job } = ask;
  const isOld = (task: Task): boolean =>
    task.fate === 'live' && job.isOpen(task.instance) && task.isOfOldVersionIn(job);
  return !agent.isDraining && tasksOfDaemonOn(needs, job, agent).some(isOld) && !isAllowedOn(needs, ask, agent);
}

export function needsInstanceOn(needs: WorkloadNeeds, ask: Ask, agent: Agent): boolean {
  const own = tasksOfDaemonOn(needs, ask.job, agent);
  // An agent that the master does not list may well run its task still.
  if (agent.mode !== 'gone' && !isAllowedOn(needs, ask, agent)) return false;
  if (agent.isDraining) return own.some(({ isKept }) => isKept) && !hasOnlyDaemons(needs, agent);
  return own.length > 0 || agent.info.presence === 'active';
}
