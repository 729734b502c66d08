// The scheduler API, from the checks on a call's body onwards.
import { callProblem } from '../validation/call.js';
import { decodeCall } from '../wire/decode-call.js';
import { CallType, payloadNameOf, sent, type Call } from '../wire/messages.js';
import { isAcknowledge } from '../wire/read-acknowledge.js';
import { lengthOf, viewOf, type Span } from '../wire/spans.js';
import { UUID_BYTES } from '../wire/update-ids.js';
import { accept } from './accept.js';
import { ACCEPTED, badRequest, OK, type Answer } from './answer.js';
import type { Cluster } from './cluster.js';
import { endExecutor } from './executor-exit.js';
import type { EventSink, Framework } from './framework.js';
import { answerInverseOffers, decline, rescind } from './offers.js';
import { acknowledgeOperation } from './operation-feedback.js';
import { reconcileOperations } from './operation-status.js';
import { kill, reconcile, shutDownTask } from './reconcile.js';
import { acknowledge } from './retirement.js';
import { removeFramework, revive, subscribe, suppress, updateFramework } from './subscriptions.js';

const { ACKNOWLEDGE } = CallType;
const LOST: Answer = { status: 503, isLost: true };
export const NOT_ACCEPTABLE: Answer = {
  status: 406,
  text: "Expecting 'Accept' to allow 'application/x-protobuf' or 'application/json'",
};
export const UNPARSABLE = badRequest('Failed to parse body into Call protobuf');

export interface CallContext {
  readonly streamId?: string | undefined;
  /** Who was authenticated. */
  readonly principal?: string | undefined;
  /** Where a SUBSCRIBE's events would go. Nothing if the client accepts neither encoding. */
  readonly sink?: EventSink | undefined;
}

export function handleSchedulerCall(cluster: Cluster, bytes: Buffer, context: CallContext): Answer {
  let call: Call;
  try {
    call = decodeCall(bytes);
  } catch {
    return UNPARSABLE;
  }
  const problem = callProblem(call, context.principal);
  if (problem) return badRequest(`Failed to validate scheduler::Call: ${problem}`);
  const type = call.type ?? CallType.UNKNOWN;
  cluster.books.call(type);
  if (cluster.callFaults.isIdle) return route(cluster, call, bytes, context);

  const spoil = type === CallType.ACCEPT ? cluster.callFaults.takeSpoil() : undefined;
  const spoiled = spoil === 'rescind' ? (call.accept?.offer_ids ?? []) : [];
  for (const offer of spoiled.flatMap(({ value }) => cluster.offers.get(value) ?? [])) rescind(cluster, offer);
  const drop = spoil === 'lose' ? 'silently' : cluster.callFaults.dropFor(type);
  if (!drop) return cluster.callFaults.delayed(type, route(cluster, call, bytes, context));
  cluster.books.counts.droppedCalls++;
  if (drop === 'after-effect') route(cluster, call, bytes, context);
  if (drop !== 'silently') return LOST;
  if (type !== CallType.SUBSCRIBE) return ACCEPTED;
  context.sink?.open(cluster.random.uuid(), () => undefined);
  return OK;
}

/** The usual acknowledgement, which passes every check. False for anything else, which `handleSchedulerCall` takes. */
export function acknowledgeInPlace(cluster: Cluster, body: Span, { streamId, principal }: CallContext): boolean {
  if (!cluster.callFaults.isIdle) return false;
  const serial = lengthOf(body) < UUID_BYTES ? -1 : cluster.updateIds.read(body.view, body.end - UUID_BYTES);
  const task = serial < 0 ? undefined : cluster.awaited.find(serial);
  if (!task || streamId === undefined) return false;
  const { framework } = task;
  if (framework.stream?.id !== streamId) return false;
  if (principal !== undefined && principal !== framework.info.principal) return false;
  if (!isAcknowledge(body, framework.encodedId, task.agent.encodedId, task.encodedId)) return false;
  cluster.books.call(ACKNOWLEDGE);
  acknowledge(cluster, task, serial);
  return true;
}

function route(cluster: Cluster, call: Call, bytes: Buffer, { streamId, principal, sink }: CallContext): Answer {
  if (call.type === CallType.SUBSCRIBE && call.subscribe) {
    if (!sink) return NOT_ACCEPTABLE;
    if (streamId !== undefined) return badRequest("Subscribe calls should not include the 'Mesos-Stream-Id' header");
    subscribe(cluster, call.subscribe, principal, sink);
    return OK;
  }
  if (call.type === CallType.RECONCILE_OPERATIONS && !sink) return NOT_ACCEPTABLE;

  const framework = cluster.frameworks.get(call.framework_id?.value ?? '');
  if (!framework || framework.standing === 'forgotten') return badRequest('Framework cannot be found');
  const ownPrincipal = sent(framework.info, 'principal');
  if (principal !== undefined && principal !== ownPrincipal) {
    return badRequest(
      `Authenticated principal '${principal}' does not match principal '${ownPrincipal ?? ''}' set in \`FrameworkInfo\``,
    );
  }
  if (!framework.stream) return { status: 403, text: 'Framework is not subscribed' };
  if (streamId === undefined) return badRequest("All non-subscribe calls should include the 'Mesos-Stream-Id' header");
  if (streamId !== framework.stream.id) {
    return badRequest(
      `The stream ID '${streamId}' included in this request didn't match the stream ID currently associated with framework ID ${framework.id}`,
    );
  }
  if (call.type === CallType.UNKNOWN) return { status: 501 };
  if (call.type === CallType.UPDATE_FRAMEWORK && call.update_framework) {
    return updateFramework(cluster, framework, call.update_framework);
  }
  perform(cluster, framework, call, bytes);
  return ACCEPTED;
}

type Payload<Name extends keyof Call> = NonNullable<Call[Name]>;

type Action<Name extends keyof Call> = (
  cluster: Cluster,
  framework: Framework,
  payload: Payload<Name>,
  callBytes: Buffer,
) => void;

/** By the name of the call's payload. The calls that are missing have no effect. */
const ACTIONS: { [Name in keyof Call]?: Action<Name> } = {
  accept,
  kill,
  shutdown: shutDown,
  acknowledge: acknowledgeDecoded,
  acknowledge_operation_status: acknowledgeOperation,
  reconcile_operations: reconcileOperations,
  decline(cluster, framework, { offer_ids, filters }) {
    decline(cluster, framework, offer_ids?.map(({ value }) => value) ?? [], filters);
  },
  revive: (cluster, framework, { roles }) => revive(cluster, framework, roles),
  suppress: (_cluster, framework, { roles }) => suppress(framework, roles),
  reconcile: (cluster, framework, { tasks }) => reconcile(cluster, framework, tasks ?? []),
  accept_inverse_offers: (cluster, framework, answer) => answerInverseOffers(cluster, framework, answer, true),
  decline_inverse_offers: (cluster, framework, answer) => answerInverseOffers(cluster, framework, answer, false),
};

function perform(cluster: Cluster, framework: Framework, call: Call, bytes: Buffer): void {
  if (call.type === CallType.TEARDOWN) removeFramework(cluster, framework);
  const name = payloadNameOf(call.type ?? CallType.UNKNOWN);
  ACTIONS[name]?.(cluster, framework, (call[name] ?? {}) as never, bytes);
}

function acknowledgeDecoded(
  cluster: Cluster,
  framework: Framework,
  { agent_id, task_id, uuid }: Payload<'acknowledge'>,
): void {
  const serial = cluster.updateIds.read(viewOf(uuid), 0);
  const agent = cluster.agents.get(agent_id.value);
  if (!agent) return;
  // Searching the agent also finds a task whose id was used again while a new master did not know of it.
  for (const task of cluster.loadOn(agent).tasks) {
    if (task.head?.serial === serial && task.framework === framework && task.id === task_id.value) {
      acknowledge(cluster, task, serial);
    }
  }
}

function shutDown(cluster: Cluster, framework: Framework, { agent_id, executor_id }: Payload<'shutdown'>): void {
  const agent = cluster.agents.get(agent_id.value);
  if (!agent?.isLinked) return;
  const executor = cluster.loadOn(agent).executorOf(framework, executor_id.value);
  if (executor?.destroy) endExecutor(cluster, agent, executor);
  for (const task of cluster.loadOn(agent).tasks) {
    if (task.framework === framework && (task.executor?.id ?? task.id) === executor_id.value) shutDownTask(task);
  }
}
