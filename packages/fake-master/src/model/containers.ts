// What an agent does before it starts a container, whichever executor is to run in it.
import type { Launch } from '../tasks/runtime.js';
import type { TaskSecrets } from '../tasks/secrets.js';
import { EXECUTOR_TERMINATED, launchFailure } from '../tasks/task-executor.js';
import { sent, State, type CommandInfo, type TaskInfo } from '../wire/messages.js';
import type { Cluster } from './cluster.js';
import { volumeFoldersOf } from './storage.js';
import type { Task } from './task.js';
import { report } from './updates.js';

export function launchOf(
  cluster: Cluster,
  task: Task,
  info: TaskInfo,
  command: CommandInfo | undefined,
  secrets: TaskSecrets,
): Launch {
  const { agent, framework, executor, origin, resources } = task;
  const volumes = volumeFoldersOf(cluster, agent, resources);
  return {
    frameworkId: framework.id,
    executorId: executor?.id ?? task.id,
    agent,
    volumes,
    role: origin.role,
    info,
    command,
    secrets,
  };
}

/** Ends the task if its agent cannot start an executor with this command. */
export function isRefusedByAgent(cluster: Cluster, task: Task, command: CommandInfo | undefined): boolean {
  const user = (command && sent(command, 'user')) ?? task.framework.info.user;
  if (!cluster.runtime.hasUser(user)) dropForUser(cluster, task, user);
  else if (task.agent.isBroken) report(cluster, task, State.TASK_FAILED, launchFailure('the agent is broken'));
  else return false;
  return true;
}

export function drop(cluster: Cluster, task: Task, message: string): void {
  report(cluster, task, task.framework.orLost(State.TASK_DROPPED), { ...EXECUTOR_TERMINATED, message });
}

export function chownProblem(user: string): string {
  return `Failed to chown directory to '${user}': No such user '${user}'`;
}

/** The agent gives the sandbox to the task's user before it starts anything. */
function dropForUser(cluster: Cluster, task: Task, user: string): void {
  const { agent, framework, executor } = task;
  const sandbox = `/var/lib/mesos/slaves/${agent.id}/frameworks/${framework.id}/executors/${executor?.id ?? task.id}/runs/${cluster.random.uuid()}`;
  drop(cluster, task, `Failed to create executor directory '${sandbox}': ${chownProblem(user)}`);
}
