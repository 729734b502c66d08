// Applies operations on reservations and volumes, for a framework or an operator.
import { conversionOf, resourcesOf, type Conversion } from '../resources/conversions.js';
import { describePool } from '../resources/format.js';
import { Pool } from '../resources/pool.js';
import { summarizeAmount } from '../resources/summary.js';
import { within } from '../validation/names.js';
import { operationProblem, operationSyntaxProblem, type Requester } from '../validation/operation.js';
import { allocationRoleOf } from '../validation/resource.js';
import { Capability, OperationState, OperationType, sent, type Operation } from '../wire/messages.js';
import type { Agent } from './agent.js';
import { markChanged } from './allocation-timer.js';
import { ACCEPTED, badRequest, type Answer } from './answer.js';
import type { Cluster } from './cluster.js';
import type { Framework } from './framework.js';
import type { OperationName } from './ledger.js';
import type { Offer } from './offer.js';
import { addFilter, rescind } from './offers.js';
import { openOperation } from './operation-feedback.js';
import { sendOperationStatus } from './operation-status.js';
import { eraseVolumes } from './storage.js';

const { DESTROY, GROW_VOLUME, SHRINK_VOLUME, UNKNOWN } = OperationType;

/** Only an operation with an id gets an answer. */
export function refuseOperation(cluster: Cluster, framework: Framework, { id }: Operation, message: string): void {
  if (id) sendOperationStatus(cluster, framework, { operation_id: id, state: OperationState.OPERATION_ERROR, message });
}

/** `offer` is one of the accepted offers, and `available` is what they have left. */
export function convertOffered(cluster: Cluster, offer: Offer, available: Pool, operation: Operation): void {
  const { framework, agent } = offer;
  const type = operation.type ?? UNKNOWN;
  if (type === UNKNOWN) return;
  const conversion = judgeOffered(cluster, offer, available, operation);
  if (typeof conversion === 'string') {
    cluster.books.operationRefusal(nameOf(operation), conversion);
    refuseOperation(cluster, framework, operation, conversion);
    return;
  }
  const fails = takeFailure(cluster, type);
  if (!fails) {
    available.subtract(conversion.consumed);
    // A resized volume can be used only from a later offer.
    (type === GROW_VOLUME || type === SHRINK_VOLUME ? agent.free : available).add(conversion.produced);
    convert(cluster, agent, operation, conversion, framework);
  }
  const state = fails ? OperationState.OPERATION_FAILED : OperationState.OPERATION_FINISHED;
  if (operation.id) openOperation(cluster, framework, agent, operation.id.value, state);
}

/** What the operation would do, or why it is refused. */
function judgeOffered(
  cluster: Cluster,
  { framework, agent, role }: Offer,
  available: Pool,
  operation: Operation,
): Conversion | string {
  const malformed = within('Operation attempted with invalid resources', operationSyntaxProblem(operation));
  if (malformed) return malformed;
  if (operation.id && !agent.config.hasOperationFeedback) {
    return `Operation on agent default resources requested feedback, but agent ${agent.id} does not have the required AGENT_OPERATION_FEEDBACK and RESOURCE_PROVIDER capabilities`;
  }
  const problem = operationProblem(operation, {
    ...holdingsOf(cluster, agent),
    role,
    principal: sent(framework.info, 'principal'),
    canShare: framework.can(Capability.SHARED_RESOURCES),
  });
  if (problem) return `${problem}; on agent ${describeAgent(agent)}`;
  const conversion = conversionOf(operation);
  const isOfRole = resourcesOf(operation).every((resource) => allocationRoleOf(resource, role) === role);
  if (isOfRole && available.contains(conversion.consumed)) return conversion;
  return `${describePool(available, role)} does not contain ${describePool(conversion.consumed, role)}`;
}

function takeFailure({ operationFailures: fault, random }: Cluster, type: OperationType): boolean {
  if (!fault || fault.remaining === 0 || (fault.type ?? type) !== type || !random.happens(fault.probability))
    return false;
  fault.remaining--;
  return true;
}

/** The part of what an ACCEPT leaves that its filters apply to. What its operations made is not refused. */
export function declinedPart(left: Pool, offers: readonly Offer[]): Pool {
  const made = offers.reduce((rest, { resources }) => rest.subtract(resources), left.copy());
  return left.copy().subtract(made);
}

/** An operator's operation, which takes back the offers that hold what it needs. */
export function convertFree(
  cluster: Cluster,
  agentId: string,
  operation: Operation,
  { principal }: Pick<Requester, 'principal'>,
): Answer {
  const agent = cluster.agents.get(agentId);
  if (!agent?.isRegistered) return badRequest('No agent found with specified ID');
  const problem =
    operationSyntaxProblem(operation) ??
    within(
      `Invalid ${nameOf(operation)} operation on agent ${describeAgent(agent)}`,
      operationProblem(operation, { ...holdingsOf(cluster, agent), principal, canShare: true }),
    );
  if (problem) return badRequest(problem);
  const conversion = conversionOf(operation);
  const needed = conversion.consumed.copy();
  for (const offer of cluster.loadOn(agent).offers) {
    const before = needed.copy();
    if (needed.subtract(offer.resources).equals(before)) continue;
    rescind(cluster, offer);
    addFilter(cluster, agent, offer.framework, offer, undefined);
  }
  if (!agent.free.contains(conversion.consumed)) {
    return { status: 409, text: `${describePool(agent.free)} does not contain ${describePool(conversion.consumed)}` };
  }
  agent.free.subtract(conversion.consumed).add(conversion.produced);
  convert(cluster, agent, operation, conversion, undefined);
  markChanged(cluster, agent);
  return ACCEPTED;
}

/** The master does not wait for the agent: it counts the operation as done at once. */
function convert(
  cluster: Cluster,
  agent: Agent,
  operation: Operation,
  { consumed, produced }: Conversion,
  framework: Framework | undefined,
): void {
  agent.total.subtract(consumed).add(produced);
  // Shared volumes count as free for as long as they exist, and can be in several offers at once.
  agent.free = agent.free.copy((kind) => !kind.isShared).add(agent.total.copy((kind) => kind.isShared));
  const shared = consumed.amounts.filter(({ kind }) => kind.isShared).map((amount) => new Pool([amount]));
  for (const offer of cluster.loadOn(agent).offers) {
    if (shared.some((volume) => offer.resources.contains(volume))) rescind(cluster, offer);
  }
  if (!agent.isLinked) return;

  agent.checkpointed = agent.total.copy();
  if (operation.type === DESTROY) eraseVolumes(cluster, agent, consumed);
  cluster.books.operation({
    type: nameOf(operation),
    agentId: agent.id,
    hostname: agent.hostname,
    frameworkId: framework?.id,
    operationId: operation.id?.value,
    consumed: consumed.amounts.map(summarizeAmount),
    produced: produced.amounts.map(summarizeAmount),
  });
}

function holdingsOf(cluster: Cluster, agent: Agent): Pick<Requester, 'total' | 'isInUse'> {
  return { total: agent.total, isInUse: (volume) => cluster.loadOn(agent).isInUse(volume) };
}

function nameOf({ type }: Operation): OperationName {
  return OperationType[type ?? UNKNOWN] as OperationName;
}

function describeAgent({ id, ip, port, hostname }: Agent): string {
  return `${id} at slave(1)@${ip}:${port} (${hostname})`;
}
