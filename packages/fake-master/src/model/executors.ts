// Starts tasks on their agent, under the command executor or one that the framework chose.
import { constants } from 'node:os';
import { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import type { Timers } from '../clock.js';
import { Pool } from '../resources/pool.js';
import { DefaultExecutor, TaskGroup, type MemberLaunch } from '../tasks/default-executor.js';
import type { Exit, Launch, Program } from '../tasks/runtime.js';
import { resolveSecrets, type TaskSecrets } from '../tasks/secrets.js';
import {
  AbortingExecutor,
  detailsOf,
  EXECUTOR_TERMINATED,
  KILLED_DURING_LAUNCH,
  launchFailure,
  stateAfter,
  TaskExecutor,
  type Details,
  type Surroundings,
} from '../tasks/task-executor.js';
import { executorFingerprint } from '../validation/task.js';
import {
  Capability,
  EventType,
  isTerminal,
  Reason,
  sent,
  Source,
  State,
  type CommandInfo,
  type ExecutorInfo,
  type TaskInfo,
} from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import { free } from './offers.js';
import { decodeInfo, type Executor, type Task } from './task.js';
import { report } from './updates.js';

const REGISTRATION_TIMEOUT_MS = 60_000;
/** A real agent polls for the exit of its executors. */
const EXIT_NOTICED_AFTER_MS = 100;
const KILLED: Exit = { signal: 'SIGKILL' };
const NEVER_REGISTERED: Details = {
  source: Source.SOURCE_AGENT,
  reason: Reason.REASON_EXECUTOR_REGISTRATION_TIMEOUT,
  message: 'Executor did not register within 1mins',
};

export function joinExecutor(cluster: Cluster, task: Task, info: ExecutorInfo): void {
  const { agent, framework } = task;
  const id = info.executor_id.value;
  const load = cluster.loadOn(agent);
  task.executor = load.executorOf(framework, id);
  if (!task.executor) {
    const [fingerprint, resources] = [executorFingerprint(info), Pool.of(info.resources)];
    task.executor = {
      id,
      framework,
      info,
      fingerprint,
      resources,
      role: task.origin.role,
      tasks: new Set(),
      destroy: undefined,
      builtIn: undefined,
    };
    load.executors.push(task.executor);
  }
  task.executor.tasks.add(task);
}

/** Call it for each task of a launch, in order, once all have joined their executor. */
export function startTask(cluster: Cluster, task: Task, info: TaskInfo): void {
  const { runtime } = cluster;
  const { agent, executor } = task;
  if (executor && !executor.info.command) {
    if (task.index === 0) startGroup(cluster, task, executor);
    return;
  }
  const command = executor?.info.command ?? info.command ?? undefined;
  if (isTerminal(task.state) || isRefusedByAgent(cluster, task, command)) return;
  const secrets = resolveSecrets(info, command, cluster.secrets);
  if (typeof secrets === 'string') {
    report(cluster, task, State.TASK_FAILED, launchFailure(secrets));
    return;
  }
  const program = runtime.prepare(launchOf(task, info, command, secrets));
  const { instantExit } = program;
  const isInstant = instantExit && program.startDelayMs === 0 && program.launchError === undefined;

  if (executor?.info.command && !runtime.isSimulated) {
    awaitRegistration(cluster, task, executor, program);
  } else if (executor?.info.command && isInstant && stateAfter(instantExit) === State.TASK_FAILED) {
    endExecutor(cluster, agent, executor, instantExit);
  } else if (isInstant && !info.check) {
    report(cluster, task, State.TASK_STARTING);
    report(cluster, task, State.TASK_RUNNING);
    report(cluster, task, stateAfter(instantExit), detailsOf(instantExit));
  } else {
    execute(cluster, task, info, program);
  }
}

function launchOf(task: Task, info: TaskInfo, command: CommandInfo | undefined, secrets: TaskSecrets): Launch {
  const { agent, framework, executor, origin } = task;
  return {
    frameworkId: framework.id,
    executorId: executor?.id ?? task.id,
    agent,
    role: origin.role,
    info,
    command,
    secrets,
  };
}

/** Ends the task if its agent cannot start an executor with this command. */
function isRefusedByAgent(cluster: Cluster, task: Task, command: CommandInfo | undefined): boolean {
  const user = (command && sent(command, 'user')) ?? task.framework.info.user;
  if (!cluster.runtime.hasUser(user)) dropForUser(cluster, task, user);
  else if (task.agent.isBroken) report(cluster, task, State.TASK_FAILED, launchFailure('the agent is broken'));
  else return false;
  return true;
}

function startGroup(cluster: Cluster, { agent, framework, origin }: Task, executor: Executor): void {
  const tasks = [...executor.tasks].filter((task) => task.origin === origin);
  if (!executor.builtIn && tasks.filter((task) => isRefusedByAgent(cluster, task, undefined)).length > 0) {
    endExecutor(cluster, agent, executor);
    return;
  }
  const builtIn = (executor.builtIn ??= new DefaultExecutor(
    cluster.runtime.startParent({ agent, frameworkId: framework.id, executorId: executor.id }),
    framework.can(Capability.TASK_KILLING_STATE),
  ));
  const group = new TaskGroup(
    builtIn,
    tasks.map((task) => memberLaunchOf(cluster, task, executor, builtIn)),
  );
  tasks.forEach((task, index) => (task.execution = group.members[index]));
  group.begin();
}

function memberLaunchOf(cluster: Cluster, task: Task, executor: Executor, builtIn: DefaultExecutor): MemberLaunch {
  const { clock, runtime } = cluster;
  const info = decodeInfo(task);
  const around: Surroundings = {
    clock,
    isSimulated: runtime.isSimulated,
    runsChecks: true,
    reportsKilling: builtIn.reportsKilling,
    report(state, details) {
      report(cluster, task, state, details);
      if (isTerminal(state)) exitIfIdle(cluster, task.agent, executor);
    },
  };
  return { info, around, program: memberProgramOf(cluster, task, info, builtIn) };
}

function memberProgramOf(cluster: Cluster, task: Task, info: TaskInfo, { container }: DefaultExecutor): Program {
  const command = info.command ?? undefined;
  const user = command && sent(command, 'user');
  if (user !== undefined && !cluster.runtime.hasUser(user)) {
    return unlaunchable(`Failed to chown directory to '${user}': No such user '${user}'`);
  }
  if (task.agent.isBroken) return unlaunchable('the agent is broken');
  const secrets = resolveSecrets(info, command, cluster.secrets);
  return typeof secrets === 'string'
    ? unlaunchable(secrets)
    : container.prepare(launchOf(task, info, command, secrets));
}

function unlaunchable(cause: string): Program {
  return {
    startDelayMs: 0,
    start() {
      throw new Error(cause);
    },
  };
}

/** A default executor exits after its last task has ended, whether or not the scheduler has acknowledged that. */
function exitIfIdle(cluster: Cluster, agent: Agent, executor: Executor): void {
  const isIdle = (): boolean => [...executor.tasks].every(({ state }) => isTerminal(state));
  if (!isIdle()) return;
  cluster.clock.setTimer(cluster.runtime.isSimulated ? 0 : EXIT_NOTICED_AFTER_MS, () => {
    if (isIdle()) endExecutor(cluster, agent, executor, { code: 0 });
  });
}

/** The agent gives the sandbox to the task's user before it starts anything. */
function dropForUser(cluster: Cluster, task: Task, user: string): void {
  const { agent, framework, executor } = task;
  const sandbox = `/var/lib/mesos/slaves/${agent.id}/frameworks/${framework.id}/executors/${executor?.id ?? task.id}/runs/${cluster.random.uuid()}`;
  report(cluster, task, framework.orLost(State.TASK_DROPPED), {
    ...EXECUTOR_TERMINATED,
    message: `Failed to create executor directory '${sandbox}': Failed to chown directory to '${user}': No such user '${user}'`,
  });
}

class TaskSurroundings implements Surroundings {
  readonly runsChecks: boolean;
  readonly reportsKilling: boolean;
  readonly #cluster: Cluster;
  readonly #task: Task;

  constructor(cluster: Cluster, task: Task, program: Program) {
    this.runsChecks = !task.executor?.info.command || program.executorRunsChecks === true;
    this.reportsKilling = task.framework.can(Capability.TASK_KILLING_STATE);
    this.#cluster = cluster;
    this.#task = task;
  }

  get clock(): Timers {
    return this.#cluster.clock;
  }

  get isSimulated(): boolean {
    return this.#cluster.runtime.isSimulated;
  }

  report(state: State, details: Details): void {
    report(this.#cluster, this.#task, state, details);
  }
}

function execute(cluster: Cluster, task: Task, info: TaskInfo, program: Program): void {
  const aborts = info.check && !task.executor && info.container?.type === v1.ContainerInfo.Type.DOCKER;
  const execution = new (aborts ? AbortingExecutor : TaskExecutor)(new TaskSurroundings(cluster, task, program), info);
  task.execution = execution;
  execution.begin(info, program);
}

/** Agents have no executor API, so a real custom executor runs but never receives its tasks. */
function awaitRegistration(cluster: Cluster, task: Task, executor: Executor, program: Program): void {
  const { agent } = task;
  task.execution = {
    kill: () => report(cluster, task, State.TASK_KILLED, KILLED_DURING_LAUNCH),
    destroy: () => undefined,
  };
  if (executor.destroy) return;
  try {
    if (program.launchError !== undefined) throw new Error(program.launchError);
    const process = program.start((exit) => endExecutor(cluster, agent, executor, exit));
    const cancel = cluster.clock.setTimer(REGISTRATION_TIMEOUT_MS, () => {
      endExecutor(cluster, agent, executor, KILLED, NEVER_REGISTERED);
    });
    executor.destroy = () => {
      cancel();
      process.signal('SIGKILL');
    };
  } catch (error) {
    endExecutor(cluster, agent, executor, KILLED, launchFailure(messageOf(error)));
  }
}

export function endExecutor(
  cluster: Cluster,
  agent: Agent,
  executor: Executor,
  exit = KILLED,
  cause = EXECUTOR_TERMINATED,
): void {
  const load = cluster.loadOn(agent);
  if (!load.executors.includes(executor)) return;
  load.executors = load.executors.filter((other) => other !== executor);
  executor.destroy?.();
  executor.builtIn?.container.end();
  free(cluster, agent, executor.resources);
  if (agent.isLinked) {
    const status = 'code' in exit ? exit.code << 8 : constants.signals[exit.signal];
    const failure = { agent_id: { value: agent.id }, executor_id: { value: executor.id }, status };
    cluster.send(executor.framework, { type: EventType.FAILURE, failure });
  }
  for (const task of executor.tasks) {
    task.execution?.destroy();
    report(cluster, task, State.TASK_FAILED, cause);
  }
}

/** Any executor exits once the end of its last task is acknowledged. */
export function leaveExecutor(cluster: Cluster, task: Task, executor: Executor): void {
  executor.tasks.delete(task);
  if (executor.tasks.size === 0) endExecutor(cluster, task.agent, executor, { code: 0 });
}
