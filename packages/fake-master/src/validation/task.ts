// The rules for one task, in the order in which the master applies them.
import { v1 } from '@paceline/mesos/codec';
import { describePool, toResources } from '../resources/format.js';
import { Pool, thousandthsOf } from '../resources/pool.js';
import { overlap } from '../resources/ranges.js';
import { sent, type ExecutorInfo, type Resource, type TaskInfo } from '../wire/messages.js';
import { idProblem, within } from './names.js';
import { checkProblem, commandProblem, containerProblem, healthCheckProblem } from './parts.js';
import { allocationRoleOf, revocableMixProblem, usageProblem } from './resource.js';

const { CUSTOM, DEFAULT } = v1.ExecutorInfo.Type;
export const OVERCOMMIT_TEXT = 'more than available';

/** What a launch is judged against. */
export interface LaunchContext {
  readonly frameworkId: string;
  readonly agentId: string;
  readonly role: string;
  /** What is left of the offers. */
  readonly available: Pool;
  holdOn(taskId: string): 'held' | 'unreachable' | undefined;
  /** The `executorFingerprint` of the framework's executor of this id on the agent. */
  runningExecutor(executorId: string): string | undefined;
}

/** The rules that hold for a task alone and in a group. `pool` is the sum of its resources. */
export function commonTaskProblem(task: TaskInfo, pool: Pool, context: LaunchContext): string | undefined {
  return (
    identityProblem(task, context) ??
    timeLimitProblem(task) ??
    within('Task uses invalid check', checkProblem(task.check)) ??
    within('Task uses invalid health check', healthCheckProblem(task.health_check)) ??
    (task.resources?.length ? usageProblem('Task', task.resources, pool, context.role) : 'Task uses no resources') ??
    within("Task's `CommandInfo` is invalid", commandProblem(task.command)) ??
    within("Task's `ContainerInfo` is invalid", containerProblem(task.container)) ??
    limitsProblem(task, pool)
  );
}

export function taskProblem(task: TaskInfo, pool: Pool, context: LaunchContext): string | undefined {
  const problem = commonTaskProblem(task, pool, context);
  if (problem) return problem;
  const { executor } = task;
  if (Boolean(task.command) === Boolean(executor)) {
    return 'Task should have at least one (but not both) of CommandInfo or ExecutorInfo present';
  }
  return (
    (executor ? customExecutorProblem(task, pool, executor, context) : fitProblem(task.resources, pool, context)) ??
    (task.container?.linux_info?.share_cgroups === false
      ? "Only tasks in a task group may have 'share_cgroups' set to 'false'"
      : undefined)
  );
}

function identityProblem({ task_id, agent_id }: TaskInfo, context: LaunchContext): string | undefined {
  const problem = idProblem(task_id.value);
  if (problem) return problem;
  const hold = context.holdOn(task_id.value);
  if (hold === 'held') return `Task has duplicate ID: ${task_id.value}`;
  if (hold === 'unreachable') return `Task reuses the ID of an unreachable task: ${task_id.value}`;
  if (agent_id.value === context.agentId) return undefined;
  return `Task uses invalid agent ${agent_id.value} while agent ${context.agentId} is expected`;
}

function timeLimitProblem({ kill_policy, max_completion_time }: TaskInfo): string | undefined {
  if (kill_policy?.grace_period?.nanoseconds.isNegative())
    return "Task's 'kill_policy.grace_period' must be non-negative";
  return max_completion_time?.nanoseconds.isNegative()
    ? "Task's `max_completion_time` must be non-negative"
    : undefined;
}

function limitsProblem({ limits }: TaskInfo, pool: Pool): string | undefined {
  for (const name in limits) {
    if (name !== 'cpus' && name !== 'mem') return "Only cpus and mem may be included in a task's resource limits";
  }
  if (limits?.cpus) {
    const request = pool.thousandthsOf('cpus');
    if (request === 0) return 'When a CPU limit is specified, a CPU request must also be specified';
    if (thousandthsOf(limits.cpus.value) < request)
      return 'The cpu limit must be greater than or equal to the cpu request';
  }
  if (!limits?.mem) return undefined;
  const request = pool.thousandthsOf('mem');
  if (request === 0) return 'When a memory limit is specified, a memory request must also be specified';
  // Mesos compares whole MiB.
  const isEnough = limits.mem.value >= Math.floor(request / 1000);
  return isEnough ? undefined : 'The memory limit must be greater than or equal to the memory request';
}

/** The master fills in a missing framework id for a task's own executor, but not for a group's. */
export function executorProblem(executor: ExecutorInfo, context: LaunchContext, isOfGroup = false): string | undefined {
  const { type, command, framework_id, shutdown_grace_period } = executor;
  if (type === CUSTOM && !command) return "'ExecutorInfo.command' must be set for 'CUSTOM' executor";
  if (type === DEFAULT && command) return "'ExecutorInfo.command' must not be set for 'DEFAULT' executor";
  if (type === DEFAULT && executor.container) {
    if (executor.container.type !== v1.ContainerInfo.Type.MESOS)
      return "'ExecutorInfo.container.type' must be 'MESOS' for 'DEFAULT' executor";
    if (executor.container.mesos?.image)
      return "'ExecutorInfo.container.mesos.image' must not be set for 'DEFAULT' executor";
  }
  if (shutdown_grace_period?.nanoseconds.isNegative())
    return "ExecutorInfo's 'shutdown_grace_period' must be non-negative";
  const problem =
    idProblem(executor.executor_id.value) ??
    within("Executor's `CommandInfo` is invalid", commandProblem(command)) ??
    within("Executor's `ContainerInfo` is invalid", containerProblem(executor.container));
  if (problem) return problem;
  if (isOfGroup && !framework_id) return "'ExecutorInfo.framework_id' must be set";
  if (framework_id && framework_id.value !== context.frameworkId) {
    return `ExecutorInfo has an invalid FrameworkID (Actual: ${framework_id.value} vs Expected: ${context.frameworkId})`;
  }
  const running = context.runningExecutor(executor.executor_id.value);
  return (
    usageProblem('Executor', executor.resources ?? [], Pool.of(executor.resources), context.role) ??
    (running === undefined || running === executorFingerprint(executor)
      ? undefined
      : 'ExecutorInfo is not compatible with existing ExecutorInfo with same ExecutorID.')
  );
}

function customExecutorProblem(
  task: TaskInfo,
  pool: Pool,
  executor: ExecutorInfo,
  context: LaunchContext,
): string | undefined {
  const problem = executorProblem(executor, context);
  if (problem) return problem;
  if ((sent(executor, 'type') ?? CUSTOM) !== CUSTOM) return "'ExecutorInfo.type' must be 'CUSTOM'";
  if (!executor.command) return "'ExecutorInfo.command' must be set";
  if (executor.resources?.some(({ shared }) => shared)) return "Executor's resources must not be shared";
  return executorCgroupsProblem(executor) ?? combinedProblem(task.resources ?? [], [pool], executor, context);
}

export function executorCgroupsProblem({ container }: ExecutorInfo): string | undefined {
  const shares = container?.linux_info && sent(container.linux_info, 'share_cgroups');
  return shares ? "The 'share_cgroups' field cannot be set to 'true' on executor containers" : undefined;
}

/** Whether tasks and their executor go together, and fit. An executor that already runs is paid for. */
export function combinedProblem(
  taskResources: readonly Resource[],
  taskPools: readonly Pool[],
  executor: ExecutorInfo,
  context: LaunchContext,
  isGroup = false,
): string | undefined {
  const executorPool = Pool.of(executor.resources);
  const total = executorPool.copy();
  for (const pool of taskPools) {
    if (sharesItems(total, pool)) return 'There are overlapping resources in the task resources and executor resources';
    total.add(pool);
  }
  const mix = within('Task and its executor mix revocable and non-revocable resources', revocableMixProblem(total));
  if (mix) return mix;
  if (context.runningExecutor(executor.executor_id.value) !== undefined) {
    return fitProblem(taskResources, total.subtract(executorPool), context, isGroup);
  }
  return fitProblem([...taskResources, ...(executor.resources ?? [])], total, context, isGroup);
}

function sharesItems(left: Pool, right: Pool): boolean {
  return left.amounts.some((one) =>
    right.amounts.some(
      (other) =>
        one.kind.name === other.kind.name &&
        (overlap(one.ranges, other.ranges) || one.items.some((item) => other.items.includes(item))),
    ),
  );
}

function fitProblem(
  resources: readonly Resource[] | null | undefined,
  total: Pool,
  { available, role }: LaunchContext,
  isGroup = false,
): string | undefined {
  const foreign = resources?.find((resource) => allocationRoleOf(resource, role) !== role);
  if (!foreign && available.contains(total)) return undefined;
  const wanted = describePool(total, foreign ? allocationRoleOf(foreign, role) : role);
  const who = isGroup ? 'task group and its executor are' : 'task and its executor is';
  return `Total resources ${wanted} required by ${who} ${OVERCOMMIT_TEXT} ${describePool(available, role)}`;
}

/** Equal for executors that Mesos holds to be the same, whatever it fills in itself. */
export function executorFingerprint(executor: ExecutorInfo): string {
  const resources = toResources(Pool.of(executor.resources), 'refined');
  resources.sort((left, right) => left.name.localeCompare(right.name));
  const bytes = v1.ExecutorInfo.encode({ ...executor, framework_id: undefined, resources }).finish();
  return Buffer.from(bytes).toString('base64');
}
