import { v1 } from '@paceline/mesos/codec';
import { Pool } from '../resources/pool.js';
import { Reason, sent, type Call } from '../wire/messages.js';
import { encodeStrictly } from '../wire/strict.js';
import { isLaunch, judgeLaunch, offersProblem, tasksOf, type Judge } from './launch.js';
import { executorFingerprint } from './task.js';

export interface RefusedTask {
  readonly taskId: string;
  readonly reason: keyof typeof v1.TaskStatus.Reason;
  /** In Mesos' words. */
  readonly message: string;
}

/**
 * The tasks of an ACCEPT call that a master would refuse, if it had made these offers and held no other task.
 * Call and offers are messages or their bytes. Throws where a master would answer 400.
 */
export function validateAccept(
  call: Call | Uint8Array,
  offers: readonly (v1.Offer.$Properties | Uint8Array)[],
): RefusedTask[] {
  const { Call } = v1.scheduler;
  const { accept, framework_id } = Call.decode(call instanceof Uint8Array ? call : encodeStrictly(Call, call));
  if (!accept) throw new TypeError("Expecting 'accept' to be present");
  const offered = new Map(offers.map(readOffer));
  const offerIds = (accept.offer_ids ?? []).map(({ value }) => value);
  const launches = (accept.operations ?? []).filter(isLaunch);

  const problem = offersProblem(offerIds, framework_id?.value, offered);
  const named = offerIds.flatMap((id) => offered.get(id) ?? []);
  if (problem !== undefined || !named[0]) {
    const message = `Task launched with invalid offers: ${problem ?? ''}`;
    return launches
      .flatMap(tasksOf)
      .map((task) => ({ taskId: task.task_id.value, reason: 'REASON_INVALID_OFFERS', message }));
  }

  const refused: RefusedTask[] = [];
  const taskIds = new Set<string>();
  const executors = new Map<string, string>();
  const judge: Judge = {
    ...named[0],
    available: named.reduce((sum, { resources }) => sum.add(resources), new Pool()),
    holdOn: (taskId) => (taskIds.has(taskId) ? 'held' : undefined),
    runningExecutor: (executorId) => executors.get(executorId),
    admit(task, _index, _resources, executor) {
      taskIds.add(task.task_id.value);
      if (executor) executors.set(executor.executor_id.value, executorFingerprint(executor));
    },
    refuse(task, reason, message) {
      refused.push({ taskId: task.task_id.value, reason: Reason[reason] as RefusedTask['reason'], message });
    },
  };
  for (const launch of launches) judgeLaunch(launch, judge);
  return refused;
}

interface Offered {
  readonly frameworkId: string;
  readonly agentId: string;
  readonly role: string;
  readonly resources: Pool;
}

function readOffer(given: v1.Offer.$Properties | Uint8Array): [id: string, Offered] {
  const offer = v1.Offer.decode(given instanceof Uint8Array ? given : encodeStrictly(v1.Offer, given));
  const allocation = offer.allocation_info ?? offer.resources[0]?.allocation_info;
  const role = (allocation ? sent(allocation, 'role') : undefined) ?? '*';
  const resources = Pool.of(offer.resources);
  return [offer.id.value, { frameworkId: offer.framework_id.value, agentId: offer.agent_id.value, role, resources }];
}
