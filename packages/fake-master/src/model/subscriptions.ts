// Frameworks that subscribe, change, disconnect and are removed.
import { v1 } from '@paceline/mesos/codec';
import { frameworkProblem, rolesOf } from '../validation/call.js';
import { compileConstraints, type AgentTest } from '../validation/constraints.js';
import { EventType, sent, State, type FrameworkInfo } from '../wire/messages.js';
import { allocateSoon } from './allocation-timer.js';
import { badRequest, OK, type Answer } from './answer.js';
import type { Cluster } from './cluster.js';
import { Framework, type EventSink, type Stream } from './framework.js';
import { clearFilters, rescind, withdrawAllOf } from './offers.js';
import { retire } from './retirement.js';
import { release } from './task-removal.js';
import { sendHead } from './updates.js';
import { masterInfo } from './views.js';

const MAX_REMOVED_FRAMEWORKS = 50;

type Wishes = v1.scheduler.Call.Subscribe.$Properties;

export function subscribe(cluster: Cluster, wishes: Wishes, principal: string | undefined, sink: EventSink): void {
  const info = wishes.framework_info;
  if (principal !== undefined) info.principal = principal;
  const stream: Stream = { id: cluster.random.uuid(), sink, silentUntilMs: 0, cancelHeartbeat: undefined };
  sink.open(stream.id, () => {
    const framework = cluster.frameworksByStream.get(stream.id);
    if (framework) disconnect(cluster, framework);
  });

  const claimedId = info.id?.value ?? '';
  const known = cluster.frameworks.get(claimedId);
  const constraints = subscriptionProblem(cluster, wishes, known) ?? constraintsOf(wishes);
  if (typeof constraints === 'string') {
    sink.event(v1.scheduler.Event.encode({ type: EventType.ERROR, error: { message: constraints } }).finish());
    sink.close('ended');
    return;
  }

  const nowMs = cluster.clock.wallMs();
  const id = claimedId || `${cluster.masterId}-${String(cluster.next.framework++).padStart(4, '0')}`;
  const framework = known ?? new Framework(id, info);
  if (known) {
    Object.assign(info, { user: known.info.user, checkpoint: known.info.checkpoint });
    cluster.send(known, { type: EventType.ERROR, error: { message: 'Framework failed over' } });
    closeStream(cluster, known, 'ended');
    known.cancelFailoverTimer?.();
  } else {
    framework.registeredMs = nowMs;
  }
  cluster.frameworks.set(id, framework);
  cluster.frameworksByStream.set(stream.id, framework);
  framework.standing = 'subscribed';
  framework.stream = stream;
  grant(cluster, framework, wishes, constraints);

  const heartbeat_interval_seconds = cluster.timing.heartbeatIntervalMs / 1000;
  const subscribed = { framework_id: { value: id }, heartbeat_interval_seconds, master_info: masterInfo(cluster) };
  cluster.send(framework, { type: EventType.SUBSCRIBED, subscribed });
  beat(cluster, framework, stream);
  for (const task of cluster.loadOf(framework).tasks.values()) sendHead(cluster, task, nowMs);
}

function subscriptionProblem(cluster: Cluster, wishes: Wishes, known: Framework | undefined): string | undefined {
  const info = wishes.framework_info;
  const problem = frameworkProblem(info, wishes.suppressed_roles ?? []);
  if (problem) return problem;
  if (cluster.removedFrameworks.some(({ id }) => id === info.id?.value)) return 'Framework has been removed';
  return known && known.standing !== 'forgotten' ? principalProblem(known, info) : undefined;
}

function principalProblem(framework: Framework, info: FrameworkInfo): string | undefined {
  const isSame = sent(framework.info, 'principal') === sent(info, 'principal');
  return isSame ? undefined : "Changing framework's principal is not allowed.";
}

function constraintsOf({ framework_info, offer_constraints }: Wishes): Map<string, AgentTest> | string {
  return compileConstraints(offer_constraints, rolesOf(framework_info));
}

function grant(cluster: Cluster, framework: Framework, wishes: Wishes, constraints: Map<string, AgentTest>): void {
  framework.describe(Object.assign(wishes.framework_info, { id: { value: framework.id } }));
  const suppressed = new Set(wishes.suppressed_roles);
  const revived = [...framework.suppressedRoles].filter((role) => !suppressed.has(role));
  framework.suppressedRoles = suppressed;
  framework.constraints = constraints;
  for (const offer of cluster.loadOf(framework).offers)
    if (!framework.roles.includes(offer.role)) rescind(cluster, offer);
  if (revived.length > 0) clearRoleFilters(cluster, framework, revived);
  allocateSoon(cluster);
}

function beat(cluster: Cluster, framework: Framework, stream: Stream): void {
  cluster.send(framework, { type: EventType.HEARTBEAT });
  stream.cancelHeartbeat = cluster.clock.setTimer(cluster.timing.heartbeatIntervalMs, () =>
    beat(cluster, framework, stream),
  );
}

export function updateFramework(cluster: Cluster, framework: Framework, wishes: Wishes): Answer {
  const info = wishes.framework_info;
  const constraints =
    frameworkProblem(info, wishes.suppressed_roles ?? []) ??
    (info.id?.value === framework.id ? undefined : "'FrameworkInfo.id' must be the id of the framework") ??
    principalProblem(framework, info) ??
    (info.user === framework.info.user ? undefined : "Updating 'FrameworkInfo.user' is unsupported") ??
    (info.checkpoint === framework.info.checkpoint
      ? undefined
      : "Updating 'FrameworkInfo.checkpoint' is unsupported") ??
    constraintsOf(wishes);
  if (typeof constraints === 'string') return badRequest(`FrameworkInfo update is not valid: ${constraints}`);
  grant(cluster, framework, wishes, constraints);
  return OK;
}

/** No roles means all. One that the framework does not have voids the call. */
function rolesMeant(framework: Framework, roles: readonly string[] | null | undefined): readonly string[] {
  if (!roles?.length) return framework.roles;
  return roles.every((role) => framework.roles.includes(role)) ? roles : [];
}

export function suppress(framework: Framework, roles: readonly string[] | null | undefined): void {
  for (const role of rolesMeant(framework, roles)) framework.suppressedRoles.add(role);
}

export function revive(cluster: Cluster, framework: Framework, roles: readonly string[] | null | undefined): void {
  const meant = rolesMeant(framework, roles);
  if (meant.length === 0) return;
  for (const role of meant) framework.suppressedRoles.delete(role);
  clearRoleFilters(cluster, framework, meant);
  allocateSoon(cluster);
}

function clearRoleFilters(cluster: Cluster, framework: Framework, roles?: readonly string[]): void {
  for (const agent of cluster.agents.values()) {
    clearFilters(cluster, agent, (filter) => {
      return filter.framework === framework && (!roles || !filter.refused || roles.includes(filter.refused.role));
    });
  }
}

/** Without `how`, the scheduler closed it. Its offers are void, with no RESCIND. */
export function closeStream(cluster: Cluster, framework: Framework, how?: 'ended' | 'broken'): void {
  const { stream } = framework;
  if (!stream) return;
  stream.cancelHeartbeat?.();
  cluster.frameworksByStream.delete(stream.id);
  framework.stream = undefined;
  withdrawAllOf(cluster, framework);
  if (how) stream.sink.close(how);
}

export function disconnect(cluster: Cluster, framework: Framework, how?: 'broken'): void {
  closeStream(cluster, framework, how);
  clearRoleFilters(cluster, framework);
  const timeoutMs = (framework.info.failover_timeout ?? 0) * 1000;
  framework.cancelFailoverTimer = cluster.clock.setTimer(timeoutMs, () => removeFramework(cluster, framework));
}

export function removeFramework(cluster: Cluster, framework: Framework): void {
  closeStream(cluster, framework, 'ended');
  clearRoleFilters(cluster, framework);
  framework.cancelFailoverTimer?.();
  framework.standing = 'removed';
  cluster.frameworks.delete(framework.id);
  if (cluster.removedFrameworks.push(framework) > MAX_REMOVED_FRAMEWORKS) cluster.removedFrameworks.shift();
  // An agent that is out of touch kills them when it returns.
  for (const task of cluster.loadOf(framework).tasks.values()) {
    if (task.agent.isLinked) retire(cluster, task, State.TASK_KILLED);
    else release(cluster, task);
  }
  cluster.loadOf(framework).unreachableTasks.clear();
}
