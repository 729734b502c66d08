// Judges the offers and the launches of an ACCEPT.
import { v1 } from '@paceline/mesos/codec';
import { Pool } from '../resources/pool.js';
import { Reason, type ExecutorInfo, type Operation, type TaskInfo } from '../wire/messages.js';
import { demandOf } from './demand.js';
import { groupProblem } from './group.js';
import { resourcesProblem } from './resource.js';
import { taskProblem, type LaunchContext } from './task.js';

const { LAUNCH, LAUNCH_GROUP } = v1.Offer.Operation.Type;

export interface OfferIdentity {
  readonly frameworkId: string;
  readonly agentId: string;
  readonly role: string;
}

export interface Judge extends LaunchContext {
  /** From then on the task's id is held, and its executor is running. */
  admit(task: TaskInfo, index: number, resources: Pool, executor: ExecutorInfo | undefined): void;
  refuse(task: TaskInfo, reason: Reason, message: string): void;
}

export function offersProblem(
  offerIds: readonly string[],
  frameworkId: string | undefined,
  offers: ReadonlyMap<string, OfferIdentity>,
): string | undefined {
  if (offerIds.length === 0) return 'No offers specified';
  const seen = new Set<string>();
  for (const id of offerIds) {
    if (seen.has(id)) return `Duplicate offer ${id} in offer list`;
    seen.add(id);
  }
  const stale = offerIds.find((id) => !offers.has(id));
  if (stale !== undefined) return `Offer ${stale} is no longer valid`;
  const named = offerIds.map((id) => offers.get(id) as OfferIdentity);
  const first = named[0] as OfferIdentity;
  const expected = frameworkId ?? first.frameworkId;
  const foreign = named.find((offer) => offer.frameworkId !== expected);
  if (foreign) {
    return `Offer ${offerIds[named.indexOf(foreign)] ?? ''} has invalid framework ${foreign.frameworkId} while framework ${expected} is expected`;
  }
  if (named.some(({ role }) => role !== first.role)) return 'Aggregated offers must be allocated to the same role';
  if (named.some(({ agentId }) => agentId !== first.agentId))
    return 'Aggregated offers must belong to one single agent';
  return undefined;
}

export function isLaunch({ type }: Operation): boolean {
  return type === LAUNCH || type === LAUNCH_GROUP;
}

export function tasksOf({ type, launch, launch_group }: Operation): readonly TaskInfo[] {
  if (type === LAUNCH) return launch?.task_infos ?? [];
  return (type === LAUNCH_GROUP ? launch_group?.task_group.tasks : undefined) ?? [];
}

/** Admits or refuses each task of a LAUNCH or LAUNCH_GROUP, and takes what they use from the offers. */
export function judgeLaunch(operation: Operation, judge: Judge): void {
  const tasks = tasksOf(operation);
  const groupExecutor = operation.type === LAUNCH_GROUP ? operation.launch_group?.executor : undefined;
  const demands = demandsOf(operation, tasks, groupExecutor);
  const problem =
    typeof demands === 'string' ? demands : groupExecutor && groupProblem(tasks, demands, groupExecutor, judge);
  if (problem !== undefined) {
    const reason = groupExecutor ? Reason.REASON_TASK_GROUP_INVALID : Reason.REASON_TASK_INVALID;
    for (const task of tasks) judge.refuse(task, reason, problem);
    return;
  }
  tasks.forEach((task, index) => {
    const resources = demands[index] as Pool;
    const invalid = groupExecutor ? undefined : taskProblem(task, resources, judge);
    if (invalid !== undefined) {
      judge.refuse(task, Reason.REASON_TASK_INVALID, invalid);
      return;
    }
    const executor = groupExecutor ?? task.executor ?? undefined;
    if (executor && judge.runningExecutor(executor.executor_id.value) === undefined) {
      judge.available.take(Pool.of(executor.resources));
    }
    judge.available.take(resources);
    judge.admit(task, index, resources, executor);
  });
}

/** What each task asks for, or what is wrong with the syntax of the operation. */
function demandsOf(
  operation: Operation,
  tasks: readonly TaskInfo[],
  groupExecutor: ExecutorInfo | undefined,
): Pool[] | string {
  const demands: Pool[] = [];
  for (const { resources, executor } of tasks) {
    const demand = demandOf(resources ?? []);
    if (typeof demand === 'string') return demand;
    const problem = resourcesProblem((executor ?? groupExecutor)?.resources);
    if (problem) return problem;
    demands.push(demand);
  }
  if (!operation.id) return demands;
  return `The 'id' field cannot be set on ${groupExecutor ? 'LAUNCH_GROUP' : 'LAUNCH'} operations`;
}
