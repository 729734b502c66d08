// Starts tasks on their agent, under the command executor or one that the framework chose.
import { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import type { Timers } from '../clock.js';
import { Pool } from '../resources/pool.js';
import type { Program } from '../tasks/runtime.js';
import { overflowsArgument, resolveSecrets } from '../tasks/secrets.js';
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
import { Capability, isTerminal, Reason, Source, State, type ExecutorInfo, type TaskInfo } from '../wire/messages.js';
import type { Cluster } from './cluster.js';
import { isRefusedByAgent, launchOf } from './containers.js';
import { endExecutor, KILLED } from './executor-exit.js';
import { startGroup } from './groups.js';
import type { Executor, Task } from './task.js';
import { report } from './updates.js';

const REGISTRATION_TIMEOUT_MS = 60_000;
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
      number: task.number,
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
  const secrets = volumesProblem(cluster, info) ?? resolveSecrets(info, command, cluster.secrets);
  if (typeof secrets === 'string') {
    report(cluster, task, State.TASK_FAILED, launchFailure(secrets));
    return;
  }
  if (!executor && overflowsArgument(secrets, false)) {
    report(cluster, task, State.TASK_FAILED, EXECUTOR_TERMINATED);
    return;
  }
  const program = runtime.prepare(launchOf(cluster, task, info, command, secrets));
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

function volumesProblem({ hasVolumeIsolators }: Cluster, { container }: TaskInfo): string | undefined {
  const isFine = hasVolumeIsolators || container?.type === v1.ContainerInfo.Type.DOCKER || !container?.volumes?.length;
  return isFine ? undefined : 'Volumes in ContainerInfo is not supported';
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
