import {
  MasterModel,
  type AgentSpec,
  type ClusterOptions,
  type Behaviour,
  type SimulatedTask,
} from '@paceline/fake-master';
import { decodeEvent, v1, type SchedulerEvent } from '@paceline/mesos/codec';
import { parseMemberId, parseTaskId } from '@paceline/taskbuilder';
import type { Time } from './time.js';

export type AgentPlan = AgentSpec;

export interface Stream {
  readonly id: string;
  close(): void;
}

const { Type: Capability } = v1.FrameworkInfo.Capability;
const CAPABILITIES = [
  Capability.MULTI_ROLE,
  Capability.RESERVATION_REFINEMENT,
  Capability.PARTITION_AWARE,
  Capability.TASK_KILLING_STATE,
  Capability.GPU_RESOURCES,
  Capability.REGION_AWARE,
  Capability.REVOCABLE_RESOURCES,
].map((type) => ({ type }));

export const HANGING: Behaviour = { startDelayMs: 1e9 };

const BEHAVIOURS: Record<string, Behaviour> = {
  'cannot-start': { outcome: 'launch-failed' },
  'slow-to-stop': { durationMs: Infinity, stopDelayMs: 2000 },
  'hangs-at-launch': HANGING,
  'never-healthy': { durationMs: Infinity, healthy: false },
};

/** The fake master's model on virtual time. Its hosts are `host-0`, `host-1` and so on. */
export class Mesos {
  readonly #model: MasterModel;
  readonly #plans = new Map<string, AgentPlan>();
  /** Overrides what the tasks on some hosts do. */
  readonly behaviourOn = new Map<string, Behaviour>();
  readonly #started = new Map<string, SimulatedTask>();

  constructor(time: Time, seed: number, agents: AgentPlan[], options: ClusterOptions = {}) {
    this.#model = new MasterModel({
      ...options,
      seed,
      agents: 0,
      resources: 'cpus:8;mem:4096',
      clock: { wallMs: () => time.nowMs, setTimer: (delayMs, run) => time.after(delayMs, run) },
      behaviour: (task) => {
        this.#started.set(task.taskId, task);
        return (
          this.behaviourOn.get(task.hostname) ?? BEHAVIOURS[task.info.command?.value?.split(';').at(-1)?.trim() ?? '']
        );
      },
    });
    for (const plan of agents) this.addAgent(plan);
  }

  get faults() {
    return this.#model.faults;
  }

  get hostnames() {
    return [...this.#plans.keys()];
  }

  /** The agents that a new master knows only from its registry. */
  get recoveredAgentIds() {
    const recovered = this.#operate({ type: v1.master.Call.Type.GET_AGENTS })?.get_agents?.recovered_agents ?? [];
    return recovered.map(({ id }) => id!.value);
  }

  /** Tasks that have reached an agent. */
  get startedCount() {
    return this.#started.size;
  }

  /** Of a task that has reached an agent. */
  infoOf(taskId: string) {
    return this.#started.get(taskId)?.info;
  }

  /** What really runs, whatever the master has heard. A pod is listed as its main task. */
  runningTasks() {
    const live = this.#model.tasks().filter(({ isLive, taskId }) => isLive && parseMemberId(taskId).member === 0);
    return live.map(({ taskId, hostname }) => {
      const variables = this.#started.get(taskId)?.info.command?.environment?.variables ?? [];
      const env = Object.fromEntries(variables.map(({ name, value }) => [name, value]));
      const rack = /rack:(\w+)/.exec(this.#plans.get(hostname)?.attributes ?? '')?.[1];
      return {
        ...parseTaskId(taskId)!,
        taskId,
        hostname,
        rack,
        env,
        secrets: Object.fromEntries(this.#started.get(taskId)?.secrets.variables ?? []),
      };
    });
  }

  runningSidecars() {
    return this.#model
      .tasks()
      .flatMap(({ isLive, taskId }) => (isLive && parseMemberId(taskId).member > 0 ? taskId : []));
  }

  volumes() {
    return this.#model.volumes();
  }

  reservations() {
    return this.#model.reservations();
  }

  agentIdOn(hostname: string) {
    return this.#agentOn(hostname);
  }

  addAgent(plan: AgentPlan, hostname = `host-${this.#plans.size}`) {
    this.#plans.set(hostname, plan);
    this.#model.addAgent({ ...plan, hostname });
  }

  /** The agent shuts down with its tasks, and one with a new id starts on its host. */
  replaceAgent(hostname: string, plan = this.#plans.get(hostname)!) {
    this.heal(hostname);
    this.#model.removeAgent(this.#agentOn(hostname));
    this.addAgent(plan, hostname);
  }

  /** A new agent takes its host and port. If it was unreachable, Mesos says nothing of its tasks. */
  reinstall(hostname: string) {
    this.#model.faults.replaceAgent({ agent: this.#agentOn(hostname) });
  }

  markGone(hostname: string) {
    const mark_agent_gone = { agent_id: { value: this.#agentOn(hostname) } };
    this.#operate({ type: v1.master.Call.Type.MARK_AGENT_GONE, mark_agent_gone });
  }

  drainAgent(hostname: string) {
    this.#operate({
      type: v1.master.Call.Type.DRAIN_AGENT,
      drain_agent: { agent_id: { value: this.#agentOn(hostname) } },
    });
  }

  partition(hostname: string, noticeAfterMs = 0) {
    this.#model.faults.partitionAgent({ agent: this.#agentOn(hostname), noticeAfterMs });
  }

  heal(hostname: string) {
    this.#model.faults.returnAgent({ agent: this.#agentOn(hostname) });
  }

  failOver(downMs = 0, agentsReturnAfterMs = 0) {
    this.#model.faults.failover({ downMs, agentsReturnAfterMs });
  }

  rescindOffers() {
    this.#model.faults.rescindOffers();
  }

  scheduleMaintenance(hostnames: string[], startMs: number, durationMs: number) {
    const unavailability = { start: { nanoseconds: startMs * 1e6 }, duration: { nanoseconds: durationMs * 1e6 } };
    const windows = hostnames.map((hostname) => ({ machine_ids: [{ hostname, ip: '127.0.0.1' }], unavailability }));
    const type = v1.master.Call.Type.UPDATE_MAINTENANCE_SCHEDULE;
    this.#operate({ type, update_maintenance_schedule: { schedule: { windows } } });
  }

  getAgents() {
    return this.#operate({ type: v1.master.Call.Type.GET_AGENTS })!.get_agents!;
  }

  getFrameworks() {
    return this.#operate({ type: v1.master.Call.Type.GET_FRAMEWORKS })!.get_frameworks!;
  }

  getMaintenanceSchedule() {
    return this.#operate({ type: v1.master.Call.Type.GET_MAINTENANCE_SCHEDULE })!.get_maintenance_schedule!.schedule;
  }

  getTasks() {
    return this.#operate({ type: v1.master.Call.Type.GET_TASKS })!.get_tasks!;
  }

  /** Undefined while no master leads. */
  subscribe(
    frameworkId: string | undefined,
    roles: readonly string[],
    listener: { onEvent(event: SchedulerEvent): void; onEnd(): void },
    principal?: string,
  ) {
    const id = frameworkId ? { value: frameworkId } : null;
    const framework_info = {
      id,
      name: 'paceline',
      user: 'root',
      roles: [...roles],
      failover_timeout: 604_800,
      checkpoint: true,
      offer_filters: Object.fromEntries(
        roles.filter((role) => role !== '*').map((role) => [role, { min_allocatable_resources: {} }]),
      ),
      capabilities: CAPABILITIES,
      principal,
    };
    const { Call } = v1.scheduler;
    let stream: Stream | undefined;
    this.#model.subscribe(
      Call.encode({ type: Call.Type.SUBSCRIBE, framework_id: id, subscribe: { framework_info } }).finish(),
      {
        open: (streamId, close) => (stream = { id: streamId, close }),
        event: (record) => listener.onEvent(decodeEvent(Buffer.from(record))),
        close: () => listener.onEnd(),
      },
    );
    return stream;
  }

  /** Returns the agents that it has been offered so far. It keeps its offers. */
  subscribeAnotherFramework() {
    const agentIds = new Set<string>();
    this.subscribe(undefined, ['*'], {
      onEvent: (event) =>
        event.type === 'offers' && event.offers.forEach(({ message }) => agentIds.add(message.agent_id.value)),
      onEnd() {},
    });
    return agentIds;
  }

  /** Whether the master took the call. */
  call(stream: Stream, bytes: Uint8Array) {
    return this.#model.call(bytes, stream.id).status === 202;
  }

  #agentOn(hostname: string) {
    return this.#model.agents().findLast((agent) => agent.hostname === hostname)!.id;
  }

  /** A change is lost while no master leads, and a read fails. */
  #operate(call: v1.master.Call.$Properties) {
    const { status, text, response } = this.#model.operator(v1.master.Call.encode(call).finish());
    if (status === 400) throw new Error(text);
    return response;
  }
}
