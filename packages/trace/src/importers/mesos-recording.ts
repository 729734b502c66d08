// An exchange between some framework and real Mesos, as JSON Lines of calls, events and operator answers.
import { attributesOf } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { malformed } from '../errors.js';
import { jsonLines } from '../files.js';
import type { AgentEvent, JobShape, Outcome, TraceEvent } from '../format.js';
import type { Findings } from '../trace.js';
import { plainResources } from './mesos-values.js';

const message = z.record(z.string(), z.unknown()).optional();
const recordedLine = z.object({
  ms: z.number().min(0),
  status: z.number().optional(),
  call: message,
  event: message,
  answer: z.unknown().optional(),
});

const { TaskState } = v1;
const OUTCOMES = new Map<v1.TaskState, Outcome>([
  [TaskState.TASK_FINISHED, 'finished'],
  [TaskState.TASK_FAILED, 'failed'],
  [TaskState.TASK_KILLED, 'killed'],
  [TaskState.TASK_LOST, 'lost'],
  [TaskState.TASK_GONE, 'lost'],
  [TaskState.TASK_GONE_BY_OPERATOR, 'lost'],
]);
const LIVE_STATES = [TaskState.TASK_STARTING, TaskState.TASK_RUNNING, TaskState.TASK_KILLING];
const REFUSALS = new Map([
  [TaskState.TASK_DROPPED, 'was dropped by Mesos, so it has no run time'],
  [TaskState.TASK_ERROR, 'was refused by Mesos as invalid'],
]);
const NEVER_STARTED = 'was never reported by its agent, so it has no run time';
/** Bounds the memory for offers and early updates, however long the file is. */
const RECENT = { max: 200_000 };

interface StartedTask {
  readonly job: number;
  readonly sinceMs: number;
  isStopped: boolean;
}

/** Each task that reached its agent becomes a batch job of one instance. Nothing of its command is kept. */
export async function* importRecording(path: string, findings: Findings): AsyncGenerator<TraceEvent> {
  const exchange = new Exchange(findings);
  for await (const { line, value } of jsonLines(path, findings)) {
    const { data } = recordedLine.safeParse(value);
    if (!data) throw malformed(path, line, 'a line of a recording is an object with `ms`. Repair it or remove it.');
    let events;
    try {
      events = [...exchange.read(data)];
    } catch (error) {
      throw malformed(path, line, `this is not a Mesos message (${messageOf(error)}). Repair the line or remove it.`);
    }
    yield* events;
  }
  exchange.finish();
}

class Exchange {
  readonly #findings: Findings;
  readonly #agents = new Map<string, AgentEvent>();
  readonly #present = new Set<number>();
  readonly #agentByOfferId = new LRUCache<string, number>(RECENT);
  readonly #accepted = new Map<string, JobShape>();
  readonly #started = new Map<string, StartedTask>();
  /** The first update of a task can be on an earlier line than the answer to its ACCEPT. */
  readonly #early = new LRUCache<string, v1.TaskStatus.$Properties[]>(RECENT);
  #jobs = 0;
  #ms = 0;

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  *read({ ms, status = 202, call, event, answer }: z.infer<typeof recordedLine>): Generator<TraceEvent> {
    this.#ms = Math.max(this.#ms, ms);
    if (event) yield* this.#readEvent(v1.scheduler.Event.fromObject(event));
    if (call && status < 300) yield* this.#readCall(v1.scheduler.Call.fromObject(call));
    if (typeof answer !== 'object' || answer === null) return;
    for (const { agent_info, total_resources } of v1.master.Response.fromObject(answer).get_agents?.agents ?? []) {
      const resources = total_resources?.length ? total_resources : agent_info.resources;
      yield* this.#noteAgent(agent_info.id?.value ?? '', agent_info, resources);
    }
  }

  finish(): void {
    for (let left = this.#accepted.size; left > 0; left--) this.#findings.leaveOut([NEVER_STARTED]);
  }

  *#readCall({ accept, kill }: v1.scheduler.Call.$Properties): Generator<TraceEvent> {
    for (const { launch, launch_group } of accept?.operations ?? []) {
      for (const task of launch?.task_infos ?? launch_group?.task_group.tasks ?? []) yield* this.#accept(task);
    }
    const killed = kill && this.#started.get(kill.task_id.value);
    if (!killed || killed.isStopped) return;
    killed.isStopped = true;
    yield { ms: this.#ms, type: 'stop', job: killed.job };
  }

  *#accept(task: v1.TaskInfo.$Properties): Generator<TraceEvent> {
    const name = task.task_id.value;
    const { resources, ports } = plainResources(task.resources);
    if (!Object.values(resources).some(Boolean)) {
      this.#findings.leaveOut(['asks for no resources']);
      return;
    }
    const portCount = ports.reduce((count, [begin, end]) => count + end - begin + 1, 0);
    const anyPorts = Array.from({ length: Math.min(portCount, 65_536) }, () => 0);
    this.#accepted.set(name, { name, kind: 'batch', instances: 1, resources, ports: anyPorts });
    const early = this.#early.get(name) ?? [];
    this.#early.delete(name);
    for (const status of early) yield* this.#readStatus(status);
  }

  *#readEvent({ offers, rescind, update, failure }: v1.scheduler.Event.$Properties): Generator<TraceEvent> {
    const ms = this.#ms;
    if (offers?.offers?.length) yield* this.#readOffers(offers.offers);
    if (update) yield* this.#readStatus(update.status);
    const rescinded = rescind ? this.#agentByOfferId.get(rescind.offer_id.value) : undefined;
    if (rescinded !== undefined) yield { ms, type: 'rescinds', agents: [rescinded] };
    const lost = failure?.agent_id && !failure.executor_id && this.#agents.get(failure.agent_id.value);
    if (lost && this.#present.delete(lost.agent)) yield { ms, type: 'agent-left', agent: lost.agent };
  }

  *#readOffers(offers: readonly v1.Offer.$Properties[]): Generator<TraceEvent> {
    const event: TraceEvent = { ms: this.#ms, type: 'offers', agents: [], cpus: [], mem: [] };
    for (const offer of offers) {
      const agent = yield* this.#noteAgent(offer.agent_id.value, offer, offer.resources);
      const { cpus = 0, mem = 0 } = plainResources(offer.resources).resources;
      this.#agentByOfferId.set(offer.id.value, agent);
      event.agents.push(agent);
      event.cpus.push(cpus);
      event.mem.push(mem);
    }
    yield event;
  }

  /** An agent is as large as the most that was ever listed or offered of it. */
  *#noteAgent(
    agentId: string,
    { hostname, attributes }: Pick<v1.AgentInfo.$Properties, 'hostname' | 'attributes'>,
    seen: readonly v1.Resource.$Properties[] | null | undefined,
  ): Generator<TraceEvent, number> {
    const before = this.#agents.get(agentId);
    const agent = before?.agent ?? this.#agents.size;
    const { resources, ports } = plainResources(seen);
    const larger = Object.entries(resources).filter(([name, amount]) => amount > (before?.resources[name] ?? 0));
    if (larger.length === 0 && this.#present.has(agent)) return agent;
    const event: AgentEvent = {
      ms: this.#ms,
      type: 'agent',
      agent,
      hostname,
      resources: { ...before?.resources, ...Object.fromEntries(larger) },
      ports: before?.ports.length ? before.ports : ports,
      attributes: Object.fromEntries(attributesOf({ attributes })),
    };
    this.#agents.set(agentId, event);
    this.#present.add(agent);
    yield event;
    return agent;
  }

  *#readStatus(status: v1.TaskStatus.$Properties): Generator<TraceEvent> {
    const ms = this.#ms;
    const taskId = status.task_id.value;
    const outcome = OUTCOMES.get(status.state);
    const shape = this.#accepted.get(taskId);
    if (shape && (outcome || REFUSALS.has(status.state) || LIVE_STATES.includes(status.state))) {
      this.#accepted.delete(taskId);
      if (outcome === 'lost' || REFUSALS.has(status.state)) {
        this.#findings.leaveOut([REFUSALS.get(status.state) ?? NEVER_STARTED]);
        return;
      }
      const job = this.#jobs++;
      this.#started.set(taskId, { job, sinceMs: ms, isStopped: false });
      yield { ms, type: 'submit', job, shape };
      yield { ms, type: 'launched', job, instances: [0] };
    }
    const task = this.#started.get(taskId);
    if (!task && !shape) this.#early.set(taskId, [...(this.#early.get(taskId) ?? []).slice(-3), status]);
    if (!task || !outcome) return;
    this.#started.delete(taskId);
    // A kill that the framework did not ask for, as after a failed health check, is the task's own failure.
    const judged = outcome === 'killed' && !task.isStopped ? 'failed' : outcome;
    yield { ms, type: 'ended', job: task.job, outcome: judged, instances: [0], ranMs: [ms - task.sinceMs] };
  }
}
