// Starts tasks on their agent, under the command executor or one that the framework chose.
import { constants } from 'node:os';
import { messageOf } from '@paceline/mesos/errors';
import type { Timers } from '../clock.js';
import { Pool } from '../resources/pool.js';
import type { Exit, Program } from '../tasks/runtime.js';
import { resolveSecrets } from '../tasks/secrets.js';
import {
  detailsOf,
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
  type ExecutorInfo,
  type TaskInfo,
} from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import { free } from './offers.js';
import type { Executor, Task } from './task.js';
import { report } from './updates.js';

const REGISTRATION_TIMEOUT_MS = 60_000;
const KILLED: Exit = { signal: 'SIGKILL' };
const TERMINATED: Details = {
  source: Source.SOURCE_AGENT,
  reason: Reason.REASON_EXECUTOR_TERMINATED,
  message: 'Executor terminated',
};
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
    };
    load.executors.push(task.executor);
  }
  task.executor.tasks.add(task);
}

export function startTask(cluster: Cluster, task: Task, info: TaskInfo): void {
  if (isTerminal(task.state)) return;
  const { runtime } = cluster;
  const { agent, framework, executor } = task;
  const command = executor?.info.command ?? info.command ?? undefined;
  const user = (command && sent(command, 'user')) ?? framework.info.user;
  if (!runtime.hasUser(user)) {
    dropForUser(cluster, task, user);
    return;
  }
  if (agent.isBroken) {
    report(cluster, task, State.TASK_FAILED, launchFailure('the agent is broken'));
    return;
  }
  const secrets = resolveSecrets(info, command, cluster.secrets);
  if (typeof secrets === 'string') {
    report(cluster, task, State.TASK_FAILED, launchFailure(secrets));
    return;
  }
  const program = runtime.prepare({
    frameworkId: framework.id,
    executorId: executor?.id ?? task.id,
    agent,
    info,
    command,
    secrets,
  });
  const { instantExit } = program;
  const isInstant = instantExit && program.startDelayMs === 0 && program.launchError === undefined;

  if (executor?.info.command && !runtime.isSimulated) {
    awaitRegistration(cluster, task, executor, program);
  } else if (executor?.info.command && isInstant && stateAfter(instantExit) === State.TASK_FAILED) {
    endExecutor(cluster, agent, executor, instantExit);
  } else if (isInstant) {
    report(cluster, task, State.TASK_STARTING);
    report(cluster, task, State.TASK_RUNNING);
    report(cluster, task, stateAfter(instantExit), detailsOf(instantExit));
  } else {
    execute(cluster, task, info, program);
  }
}

/** The agent gives the sandbox to the task's user before it starts anything. */
function dropForUser(cluster: Cluster, task: Task, user: string): void {
  const { agent, framework, executor } = task;
  const sandbox = `/var/lib/mesos/slaves/${agent.id}/frameworks/${framework.id}/executors/${executor?.id ?? task.id}/runs/${cluster.random.uuid()}`;
  report(cluster, task, framework.orLost(State.TASK_DROPPED), {
    ...TERMINATED,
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
  const execution = new TaskExecutor(new TaskSurroundings(cluster, task, program), info);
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
  cause = TERMINATED,
): void {
  const load = cluster.loadOn(agent);
  if (!load.executors.includes(executor)) return;
  load.executors = load.executors.filter((other) => other !== executor);
  executor.destroy?.();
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

/** An executor exits once the end of its last task is acknowledged. */
export function leaveExecutor(cluster: Cluster, task: Task, executor: Executor): void {
  executor.tasks.delete(task);
  if (executor.tasks.size === 0) endExecutor(cluster, task.agent, executor, { code: 0 });
}
