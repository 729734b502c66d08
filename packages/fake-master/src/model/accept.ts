import { v1 } from '@paceline/mesos/codec';
import { Pool } from '../resources/pool.js';
import { isLaunch, judgeLaunch, offersProblem, tasksOf, type Judge } from '../validation/launch.js';
import { OVERCOMMIT_TEXT } from '../validation/task.js';
import { Reason, State, type Operation, type TaskInfo } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import { joinExecutor, startTask } from './executors.js';
import type { Framework } from './framework.js';
import type { Offer } from './offer.js';
import { addFilter, free, removeOffer, withdraw } from './offers.js';
import { convertOffered, declinedPart, refuseOperation } from './operations.js';
import { newTask, type Origin, type Task } from './task.js';
import { sendMasterUpdate } from './updates.js';
import { noteRefused } from './withholding.js';

/** `callBytes` is the encoded call that holds `call`. */
export function accept(
  cluster: Cluster,
  framework: Framework,
  call: v1.scheduler.Call.Accept.$Properties,
  callBytes: Buffer,
): void {
  const offerIds = (call.offer_ids ?? []).map(({ value }) => value);
  const operations = call.operations ?? [];
  const problem = offersProblem(offerIds, framework.id, cluster.offers);
  if (problem !== undefined) {
    dropAll(cluster, framework, offerIds, operations, problem);
    return;
  }

  const offers = offerIds.map((id) => cluster.offers.get(id) as Offer);
  const { agent, role } = offers[0] as Offer;
  const nowMs = cluster.clock.wallMs();
  const available = new Pool();
  for (const offer of offers) {
    removeOffer(cluster, offer);
    available.add(offer.resources);
    cluster.books.acceptance(nowMs - offer.sentMs);
  }

  const keptBytes = callBytes.toString('latin1');
  operations.forEach((operation, operationIndex) => {
    if (isLaunch(operation)) {
      const isGroup = operation.type === v1.Offer.Operation.Type.LAUNCH_GROUP;
      launch(cluster, framework, agent, available, operation, { callBytes: keptBytes, operationIndex, role, isGroup });
    } else {
      convertOffered(cluster, offers[0] as Offer, available, operation);
    }
  });
  free(cluster, agent, available);
  noteRefused(cluster, agent, available);
  const declined = operations.every(isLaunch) ? available : declinedPart(available, offers);
  addFilter(cluster, agent, framework, { role, resources: declined }, call.filters);
}

function dropAll(
  cluster: Cluster,
  framework: Framework,
  offerIds: readonly string[],
  operations: readonly Operation[],
  problem: string,
): void {
  for (const id of offerIds) {
    const offer = cluster.offers.get(id);
    if (offer) withdraw(cluster, offer);
  }
  for (const operation of operations) {
    if (!isLaunch(operation))
      refuseOperation(cluster, framework, operation, `Operation attempted with invalid offers: ${problem}`);
    for (const { task_id, agent_id } of tasksOf(operation)) {
      cluster.books.counts.staleLaunches++;
      sendMasterUpdate(cluster, framework, {
        task_id,
        agent_id,
        state: framework.orLost(State.TASK_DROPPED),
        reason: Reason.REASON_INVALID_OFFERS,
        message: `Task launched with invalid offers: ${problem}`,
      });
    }
  }
}

function launch(
  cluster: Cluster,
  framework: Framework,
  agent: Agent,
  available: Pool,
  operation: Operation,
  origin: Origin,
): void {
  const nowMs = cluster.clock.wallMs();
  const { tasks, unreachableTasks } = cluster.loadOf(framework);
  const load = cluster.loadOn(agent);
  const admitted: { task: Task; info: TaskInfo }[] = [];
  const judge: Judge = {
    frameworkId: framework.id,
    agentId: agent.id,
    role: origin.role,
    available,
    holdOn: (id) => (tasks.has(id) ? 'held' : unreachableTasks.has(id) ? 'unreachable' : undefined),
    runningExecutor: (id) => load.executorOf(framework, id)?.fingerprint,
    admit(info, index, resources, executor) {
      const id = info.task_id.value;
      const task = newTask({ id, framework, agent, resources, origin, index, number: cluster.next.task++ });
      tasks.set(id, task);
      load.tasks.add(task);
      if (executor) joinExecutor(cluster, task, executor);
      cluster.books.launch(task, nowMs);
      admitted.push({ task, info });
    },
    refuse({ task_id, agent_id }, reason, message) {
      cluster.books.refusal(task_id.value, message, message.includes(OVERCOMMIT_TEXT));
      sendMasterUpdate(cluster, framework, { task_id, agent_id, state: State.TASK_ERROR, reason, message });
    },
  };
  judgeLaunch(operation, judge);
  if (agent.isLinked) for (const { task, info } of admitted) startTask(cluster, task, info);
}
