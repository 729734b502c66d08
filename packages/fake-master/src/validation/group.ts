// The rules for a task group, in the order in which the master applies them. One that is broken refuses all members.
import { v1 } from '@paceline/mesos/codec';
import { Pool } from '../resources/pool.js';
import { HealthCheckType, sent, type ExecutorInfo, type TaskInfo } from '../wire/messages.js';
import {
  combinedProblem,
  commonTaskProblem,
  executorCgroupsProblem,
  executorFingerprint,
  executorProblem,
  type LaunchContext,
} from './task.js';

const { DOCKER } = v1.ContainerInfo.Type;
const MIN_CPUS = 0.01;
const MIN_MEM_MIB = 32;

/** `pools` has the sum of each task's resources. */
export function groupProblem(
  tasks: readonly TaskInfo[],
  pools: readonly Pool[],
  executor: ExecutorInfo,
  context: LaunchContext,
): string | undefined {
  const ids = new Set<string>();
  for (const [index, task] of tasks.entries()) {
    const id = task.task_id.value;
    const problem =
      commonTaskProblem(task, pools[index] as Pool, context) ??
      (ids.has(id) ? `Task has duplicate ID: ${id}` : memberProblem(task));
    if (problem) return `Task '${id}' is invalid: ${problem}`;
    ids.add(id);
  }
  const resources = tasks.flatMap((task) => task.resources ?? []);
  return (
    executorProblem(executor, context, true) ??
    executorKindProblem(executor) ??
    otherExecutorProblem(tasks, executor) ??
    executorSizeProblem(executor) ??
    combinedProblem(resources, pools, executor, context, true) ??
    executorCgroupsProblem(executor) ??
    (new Set(tasks.map(sharesCgroups)).size > 1
      ? "If set, the value of 'share_cgroups' must be the same for all tasks in each task group and under a single executor"
      : undefined)
  );
}

function sharesCgroups({ container }: TaskInfo): boolean {
  return container?.linux_info?.share_cgroups !== false;
}

function memberProblem(task: TaskInfo): string | undefined {
  const { container, health_check, limits } = task;
  const probesNetwork = health_check?.type === HealthCheckType.HTTP || health_check?.type === HealthCheckType.TCP;
  if (container?.network_infos?.length && probesNetwork) {
    return "HTTP and TCP health checks are not supported for nested containers not joining parent's network";
  }
  if (container?.type === DOCKER) return 'Docker ContainerInfo is not supported on the task';
  return Object.keys(limits ?? {}).length > 0 && sharesCgroups(task)
    ? "Resource limits may only be set for tasks within a task group when the 'share_cgroups' field is set to 'false'."
    : undefined;
}

function executorKindProblem(executor: ExecutorInfo): string | undefined {
  const type = sent(executor, 'type');
  if (type === undefined) return "'ExecutorInfo.type' must be set";
  if (type === v1.ExecutorInfo.Type.UNKNOWN) return 'Unknown executor type';
  return executor.container?.type === DOCKER ? 'Docker ContainerInfo is not supported on the executor' : undefined;
}

/** A task need not repeat the ExecutorInfo. */
function otherExecutorProblem(tasks: readonly TaskInfo[], executor: ExecutorInfo): string | undefined {
  const differs = (own: ExecutorInfo): boolean =>
    own.framework_id?.value !== executor.framework_id?.value ||
    executorFingerprint(own) !== executorFingerprint(executor);
  const id = tasks.find((task) => task.executor && differs(task.executor))?.task_id.value;
  return id && `The \`ExecutorInfo\` of task '${id}' is different from executor '${executor.executor_id.value}'`;
}

function executorSizeProblem({ executor_id, resources }: ExecutorInfo): string | undefined {
  const own = Pool.of(resources);
  const [cpus, mem] = [own.thousandthsOf('cpus') / 1000, own.thousandthsOf('mem') / 1000];
  const uses = `Executor '${executor_id.value}' uses`;
  if (cpus < MIN_CPUS) return `${uses} less CPUs (${cpus || 'None'}) than the minimum required (${MIN_CPUS})`;
  if (mem < MIN_MEM_MIB) {
    return `${uses} less memory (${mem ? `${Math.floor(mem)}MB` : 'None'}) than the minimum required (${MIN_MEM_MIB}MB)`;
  }
  return own.thousandthsOf('disk') > 0 ? undefined : `${uses} no disk`;
}
