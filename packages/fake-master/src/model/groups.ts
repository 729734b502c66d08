// Starts a task group on its agent, under the default executor.
import { DefaultExecutor, TaskGroup, type MemberLaunch } from '../tasks/default-executor.js';
import type { Exit, Program } from '../tasks/runtime.js';
import { overflowsArgument, resolveSecrets } from '../tasks/secrets.js';
import type { Surroundings } from '../tasks/task-executor.js';
import { Capability, isTerminal, sent, type TaskInfo } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import { chownProblem, drop, isRefusedByAgent, launchOf } from './containers.js';
import { endExecutor, KILLED } from './executor-exit.js';
import { volumeFoldersOf } from './storage.js';
import { decodeInfo, type Executor, type Task } from './task.js';
import { report } from './updates.js';

/** A real agent polls for the exit of its executors. */
const EXIT_NOTICED_AFTER_MS = 100;

/** Starts all the tasks that were launched with this one. */
export function startGroup(cluster: Cluster, { agent, origin }: Task, executor: Executor): void {
  const tasks = [...executor.tasks].filter((task) => task.origin === origin);
  const builtIn = (executor.builtIn ??= startExecutor(cluster, agent, executor, tasks));
  if (!builtIn) {
    endExecutor(cluster, agent, executor, 'never-ran');
    return;
  }
  const launches = tasks.map((task) => memberLaunchOf(cluster, task, executor, builtIn));
  const group = new TaskGroup(builtIn, launches);
  for (const [index, task] of tasks.entries()) task.execution = group.members[index];
  group.begin();
}

/** Ends the tasks instead, if the agent refuses. */
function startExecutor(
  cluster: Cluster,
  agent: Agent,
  executor: Executor,
  tasks: readonly Task[],
): DefaultExecutor | undefined {
  const { id, framework } = executor;
  // An executor that has exited keeps its id until the ends of its tasks are acknowledged.
  const holdsId = ({ executor: other }: Task): boolean =>
    other !== executor && other?.id === id && other.framework === framework;
  if ([...cluster.loadOn(agent).tasks].some(holdsId)) {
    for (const task of tasks) drop(cluster, task, 'Master wants to launch executor, but one already exists');
    return undefined;
  }
  if (tasks.filter((task) => isRefusedByAgent(cluster, task, undefined)).length > 0) return undefined;
  return new DefaultExecutor(
    cluster.runtime.startParent({ agent, frameworkId: framework.id, executorId: id }),
    framework.can(Capability.TASK_KILLING_STATE),
    () => endExecutor(cluster, agent, executor, { signal: 'SIGABRT' }),
  );
}

function memberLaunchOf(cluster: Cluster, task: Task, executor: Executor, builtIn: DefaultExecutor): MemberLaunch {
  const info = asIsolated(cluster, decodeInfo(task));
  const around: Surroundings = {
    clock: cluster.clock,
    isSimulated: cluster.runtime.isSimulated,
    runsChecks: true,
    reportsKilling: builtIn.reportsKilling,
    report(state, details) {
      report(cluster, task, state, details);
      if (isTerminal(state)) exitIfIdle(cluster, task.agent, executor);
    },
  };
  return { info, around, program: programOf(cluster, task, info, executor, builtIn) };
}

/** An agent without the isolators ignores a member's volumes. */
function asIsolated({ hasVolumeIsolators }: Cluster, info: TaskInfo): TaskInfo {
  return hasVolumeIsolators || !info.container ? info : { ...info, container: { ...info.container, volumes: [] } };
}

function programOf(
  cluster: Cluster,
  task: Task,
  info: TaskInfo,
  executor: Executor,
  { container }: DefaultExecutor,
): Program {
  const { command } = info;
  if (task.agent.isBroken) return unlaunchable('the agent is broken');
  if (!command) return doomed(cluster, { code: 1 });
  const user = sent(command, 'user');
  if (user !== undefined && !cluster.runtime.hasUser(user)) {
    return unlaunchable(`Failed to create nested sandbox: ${chownProblem(user)}`);
  }
  const secrets = resolveSecrets(info, command, cluster.secrets);
  if (typeof secrets === 'string') return unlaunchable(secrets);
  if (overflowsArgument(secrets, true)) return doomed(cluster, KILLED);
  const { volumes = [], ...launch } = launchOf(cluster, task, info, command, secrets);
  const parentVolumes = [...(volumeFoldersOf(cluster, task.agent, executor.resources) ?? []), ...volumes];
  // A member's persistent volumes are in its executor's sandbox, and it takes the isolator to bring them into its own.
  return container.prepare({ ...launch, parentVolumes, volumes: cluster.hasVolumeIsolators ? volumes : undefined });
}

function unlaunchable(cause: string): Program {
  return {
    startDelayMs: 0,
    start() {
      throw new Error(cause);
    },
  };
}

/** A container that starts, but exits before it has run a command. */
function doomed({ clock }: Cluster, exit: Exit): Program {
  return {
    startDelayMs: 0,
    start(onExit) {
      clock.setTimer(0, () => onExit(exit));
      return { signal: () => undefined, probe: () => () => undefined };
    },
  };
}

/** The executor exits after its last task has ended, whether or not the scheduler has acknowledged that. */
function exitIfIdle(cluster: Cluster, agent: Agent, executor: Executor): void {
  const isIdle = (): boolean => [...executor.tasks].every(({ state }) => isTerminal(state));
  if (!isIdle()) return;
  cluster.clock.setTimer(cluster.runtime.isSimulated ? 0 : EXIT_NOTICED_AFTER_MS, () => {
    if (isIdle()) endExecutor(cluster, agent, executor, { code: 0 });
  });
}
