import { FakeMasterError } from '../errors.js';
import type { CheckOutcome } from '../tasks/checkers.js';
import { Member } from '../tasks/default-executor.js';
import { detailsOf, stateAfter, TaskExecutor } from '../tasks/task-executor.js';
import { isTerminal, OperationType } from '../wire/messages.js';
import type { Agent } from './agent.js';
import { disconnect as disconnectAgent, partition, replaceAgent, reregister } from './agent-link.js';
import { allocateSoon } from './allocation-timer.js';
import type { CallSelection, DropManner } from './call-faults.js';
import type { Cluster } from './cluster.js';
import { failOver } from './failover.js';
import type { Framework } from './framework.js';
import type { OperationName } from './ledger.js';
import { rescind } from './offers.js';
import { plantReservation, type PlantedReservation } from './planted-reservation.js';
import { powerOff } from './reboot.js';
import { disconnect } from './subscriptions.js';
import type { Task } from './task.js';
import { report } from './updates.js';

/** `agent` is an agent's id or hostname. Without `frameworkId`, a fault hits every framework. */
export interface Faults {
  /** The leader dies. For `downMs` there is none, and agents find the next `agentsReturnAfterMs` after that. */
  failover(fault?: { downMs?: number; agentsReturnAfterMs?: number }): void;
  /** Breaks the subscription's connection. */
  dropStream(fault?: { frameworkId?: string }): void;
  /** The connection stays open, but its events and heartbeats are lost: for good, or for `durationMs`. */
  silenceStream(fault?: { frameworkId?: string; durationMs?: number }): void;
  /** Drops the next call, or `count` of them, or each with a `probability`. */
  dropCalls(fault?: CallSelection & { manner?: DropManner }): void;
  /** Lets `skip` ACCEPTs pass, and then loses one, or rescinds its offers just before it arrives. */
  spoilAccept(fault?: { skip?: number; manner?: 'lose' | 'rescind' }): void;
  /** Calls take effect at once, but are answered late. */
  slowAnswers(fault: CallSelection & { delayMs: number }): void;
  /** Rescinds the offers that are out: all, or the oldest `count`. */
  rescindOffers(fault?: { agent?: string; count?: number }): void;
  /** Makes no offers until `releaseOffers`. */
  holdOffers(): void;
  releaseOffers(): void;
  /** Sends agents' updates twice: all, or `count` of them, or each with a `probability`. */
  duplicateUpdates(fault?: { count?: number; probability?: number }): void;
  /** Cuts an agent off while its tasks go on. The master marks it unreachable after `noticeAfterMs`, by default 0. */
  partitionAgent(fault: { agent: string; noticeAfterMs?: number }): void;
  /** Breaks an agent's connection. It stays registered, and loses the tasks of frameworks that do not checkpoint. */
  disconnectAgent(fault: { agent: string }): void;
  /** Ends a partition or disconnection. */
  returnAgent(fault: { agent: string }): void;
  /** Its tasks die, and an agent with a new id registers on its host and port. An unreachable one stays unreachable. */
  replaceAgent(fault: { agent: string; wipesDisks?: boolean }): void;
  /** Its tasks die, and it returns after `downMs` with the same id, reservations and volumes. */
  rebootAgent(fault: { agent: string; downMs?: number }): void;
  /** Reserves as an operator would, and can make a volume of the disk. */
  reserve(fault: PlantedReservation & { agent: string }): void;
  /** Operations take effect, but stay pending for this long before their feedback comes. 0 ends the fault. */
  delayOperations(fault: { delayMs: number }): void;
  /** A framework's next valid operation has no effect and fails, or `count` of them, or each with a `probability`. */
  failOperations(fault?: { operation?: OperationName; count?: number; probability?: number }): void;
  /** Every launch on the agent fails, until `mendAgent`. Its running tasks go on. */
  breakAgent(fault: { agent: string }): void;
  mendAgent(fault: { agent: string }): void;
  /**
   * Until `stopRival`, another framework takes the unreserved room that is declined or that an ACCEPT leaves, and uses
   * it for `holdMs`. With `takes: 'freed'` it also takes what tasks free, before that is offered.
   */
  startRival(fault: { holdMs: number; takes?: 'refused' | 'freed'; agent?: string }): void;
  stopRival(): void;
  /** A task that ends frees its cpus at once, and the rest of its room after `gapMs`. 0 ends the fault. */
  returnInParts(fault: { gapMs: number }): void;
  /** Ends a task as if its command had exited, by default with 1. `message` replaces that of its update. */
  endTask(fault: { taskId: string; exitCode?: number; message?: string }): void;
  /** Fixes the result of a running task's health check. */
  setHealth(fault: { taskId: string; healthy: boolean }): void;
  /** Fixes the result of a running task's `check`. `code` replaces the usual exit code or HTTP status. */
  setCheck(fault: { taskId: string; result: CheckOutcome; code?: number }): void;
  /** Makes a group member's later updates late, so that those of the other members overtake them. */
  delayUpdates(fault: { taskId: string; delayMs: number }): void;
  /** Ends every lasting fault, and returns every agent. */
  clear(): void;
}

export function findAgent(cluster: Cluster, name: string): Agent {
  const agent =
    cluster.agents.get(name) ??
    [...cluster.agents.values()].find(({ hostname, isReplaced }) => hostname === name && !isReplaced);
  if (!agent) throw new FakeMasterError('unknown-agent', `No agent has the id or hostname '${name}'.`);
  return agent;
}

function findLiveTask(cluster: Cluster, taskId: string): Task {
  const isLive = (task: Task): boolean => task.hasArrived && !isTerminal(task.state);
  for (const framework of cluster.frameworks.values()) {
    const task = cluster.loadOf(framework).tasks.get(taskId);
    if (task && isLive(task)) return task;
  }
  // An agent may also run a task that the master does not list.
  for (const agent of cluster.agents.values()) {
    for (const task of cluster.loadOn(agent).tasks) if (task.id === taskId && isLive(task)) return task;
  }
  throw new FakeMasterError('unknown-task', `No live task has the id '${taskId}'.`);
}

export function faultsOf(cluster: Cluster): Faults {
  const subscribed = (frameworkId: string | undefined): Framework[] =>
    [...cluster.frameworksByStream.values()].filter(({ id }) => id === (frameworkId ?? id));
  const bringBack = (agent: Agent): void => {
    if (agent.isLinked || agent.isReplaced) return;
    agent.isPartitioned = false;
    reregister(cluster, agent);
  };
  const releaseOffers = (): void => {
    cluster.holdsOffers = false;
    allocateSoon(cluster);
  };
  return {
    failover: ({ downMs = 0, agentsReturnAfterMs = 0 } = {}) => failOver(cluster, downMs, agentsReturnAfterMs),
    dropStream({ frameworkId } = {}) {
      for (const framework of subscribed(frameworkId)) disconnect(cluster, framework, 'broken');
    },
    silenceStream({ frameworkId, durationMs = Infinity } = {}) {
      for (const { stream } of subscribed(frameworkId))
        if (stream) stream.silentUntilMs = cluster.clock.wallMs() + durationMs;
    },
    dropCalls: ({ manner = 'silently', ...selection } = {}) => cluster.callFaults.drop(selection, manner),
    spoilAccept: ({ skip = 0, manner = 'lose' } = {}) => cluster.callFaults.spoilAccept(skip, manner),
    slowAnswers: ({ delayMs, ...selection }) => cluster.callFaults.delay(selection, delayMs),
    rescindOffers({ agent, count } = {}) {
      const offers = agent === undefined ? cluster.offers.values() : cluster.loadOn(findAgent(cluster, agent)).offers;
      for (const offer of [...offers].slice(0, count)) rescind(cluster, offer);
    },
    holdOffers() {
      cluster.holdsOffers = true;
    },
    releaseOffers,
    duplicateUpdates({ count = Infinity, probability = 1 } = {}) {
      cluster.duplicates = { remaining: count, probability };
    },
    partitionAgent: ({ agent, noticeAfterMs = 0 }) => partition(cluster, findAgent(cluster, agent), noticeAfterMs),
    disconnectAgent: ({ agent }) => disconnectAgent(cluster, findAgent(cluster, agent)),
    returnAgent: ({ agent }) => bringBack(findAgent(cluster, agent)),
    replaceAgent({ agent: name, wipesDisks = false }) {
      const agent = findAgent(cluster, name);
      if (agent.isReplaced) throw new FakeMasterError('bad-fault', `The agent '${name}' has been replaced already.`);
      replaceAgent(cluster, agent, wipesDisks);
    },
    rebootAgent({ agent: name, downMs = 0 }) {
      const agent = findAgent(cluster, name);
      powerOff(cluster, agent);
      cluster.clock.setTimer(downMs, () => {
        if (agent.standing !== 'removed') bringBack(agent);
      });
    },
    reserve: ({ agent, ...planted }) => plantReservation(cluster, findAgent(cluster, agent), planted),
    delayOperations({ delayMs }) {
      cluster.operationDelayMs = delayMs;
    },
    failOperations({ operation, probability, count = probability === undefined ? 1 : Infinity } = {}) {
      const type = operation && OperationType[operation];
      cluster.operationFailures = { type, probability: probability ?? 1, remaining: count };
    },
    breakAgent({ agent }) {
      findAgent(cluster, agent).isBroken = true;
    },
    mendAgent({ agent }) {
      findAgent(cluster, agent).isBroken = false;
    },
    startRival({ holdMs, takes = 'refused', agent }) {
      cluster.rival = { holdMs, takes, agent: agent === undefined ? undefined : findAgent(cluster, agent) };
    },
    stopRival() {
      cluster.rival = undefined;
    },
    returnInParts({ gapMs }) {
      cluster.partGapMs = gapMs;
    },
    endTask({ taskId, exitCode: code = 1, message }) {
      const task = findLiveTask(cluster, taskId);
      const details = { ...detailsOf({ code }), ...(message && { message }) };
      if (task.execution instanceof TaskExecutor) task.execution.forceEnd(stateAfter({ code }), details);
      else report(cluster, task, stateAfter({ code }), details);
    },
    setHealth({ taskId, healthy }) {
      const { execution } = findLiveTask(cluster, taskId);
      if (execution instanceof TaskExecutor && execution.forceHealth(healthy)) return;
      throw new FakeMasterError('bad-fault', `The task '${taskId}' has no health check running.`);
    },
    setCheck({ taskId, result, code }) {
      const { execution } = findLiveTask(cluster, taskId);
      if (execution instanceof TaskExecutor && execution.forceCheck(result, code)) return;
      throw new FakeMasterError('bad-fault', `The task '${taskId}' has no check running.`);
    },
    delayUpdates({ taskId, delayMs }) {
      const { execution } = findLiveTask(cluster, taskId);
      if (execution instanceof Member) execution.updateDelayMs = delayMs;
      else throw new FakeMasterError('bad-fault', `The task '${taskId}' is not a member of a task group.`);
    },
    clear() {
      cluster.callFaults.clear();
      if (cluster.holdsOffers) releaseOffers();
      cluster.duplicates = cluster.rival = cluster.operationFailures = undefined;
      cluster.partGapMs = cluster.operationDelayMs = 0;
      for (const agent of cluster.agents.values()) agent.isBroken = false;
      for (const { stream } of subscribed(undefined)) if (stream) stream.silentUntilMs = 0;
      for (const agent of [...cluster.agents.values()]) bringBack(agent);
    },
  };
}
