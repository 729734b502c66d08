import type { BuiltLaunch, PortRotation } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import { Attached } from '../records/attached.js';
import type { Context } from '../records/context.js';
import type { Task } from '../tasks/task.js';
import type { TaskTable } from '../tasks/task-table.js';

/** A port that was held for less than this is still behind the agent's turn, or was hardly in use. */
const BRIEF_MS = 10_000;
/** Longer than a load balancer takes to notice that a task has gone. */
const RECENT_MS = 5 * 60_000;
const MAX_RECENT_PORTS = 256;
/** Beyond this many, the hosts that came first are forgotten once their agents are. */
const MAX_HOSTS = 20_000;
const NONE: readonly number[] = [];

interface Rotation {
  nextPort: number;
  /** By port, oldest first. */
  freedAtMs: Map<number, number> | undefined;
}

/**
 * Each agent gives out its dynamic ports in turn, so that a stale address reaches nothing and not another task.
 * Builders keep no state, so each launch tells them where the turn stands.
 */
export class PortRotations {
  readonly #context: Context;
  readonly #tasks: TaskTable;
  readonly #hasPast: boolean;
  readonly #byAgent = new Attached((agent: Agent) => this.#takeOver(agent));
  /** By host and first port, since an agent that returns with a new id has the addresses of the old one. */
  readonly #byHost = new Map<string, Rotation>();

  constructor(context: Context, tasks: TaskTable, hasPast: boolean) {
    this.#context = context;
    this.#tasks = tasks;
    this.#hasPast = hasPast;
  }

  on(agent: Agent): PortRotation {
    const { nextPort, freedAtMs } = this.#byAgent.of(agent);
    if (!freedAtMs) return { nextPort, recentPorts: NONE };
    for (const [port, atMs] of freedAtMs) {
      if (this.#context.nowMs < atMs + RECENT_MS) break;
      freedAtMs.delete(port);
    }
    return { nextPort, recentPorts: [...freedAtMs.keys()] };
  }

  noteBuilt(agent: Agent, { nextPort, ports }: BuiltLaunch): void {
    if (nextPort === undefined) return;
    const rotation = this.#byAgent.of(agent);
    rotation.nextPort = nextPort;
    if (rotation.freedAtMs) for (const port of ports) rotation.freedAtMs.delete(port);
  }

  /** The port of a task that ran for long may be next in turn when it comes free. */
  noteEnd(task: Task): void {
    const { nowMs } = this.#context;
    if (!task.assignment?.job.isService && nowMs < task.launchedAtMs + BRIEF_MS) return;
    for (const port of task.ports) {
      const freedAtMs = (this.#byAgent.of(task.agent).freedAtMs ??= new Map<number, number>());
      freedAtMs.delete(port);
      freedAtMs.set(port, nowMs);
      if (freedAtMs.size > MAX_RECENT_PORTS) freedAtMs.delete(freedAtMs.keys().next().value ?? port);
    }
  }

  #takeOver(agent: Agent): Rotation {
    const key = `${agent.info.hostname} ${agent.info.ports[0]?.[0] ?? 0}`;
    const rotation = this.#byHost.get(key) ?? {
      nextPort: this.#hasPast ? farFromRecentPorts(agent, this.#tasks, this.#context.nowMs) : 0,
      freedAtMs: undefined,
    };
    this.#byHost.set(key, rotation);
    if (this.#byHost.size > MAX_HOSTS) this.#byHost.delete(this.#byHost.keys().next().value ?? key);
    return rotation;
  }
}

/**
 * The turn is not stored. The last leader's was near the newest service task's port, so this one starts a quarter to
 * three quarters of the way round from there. The clock picks the place, so that two restarts do not pick the same.
 */
function farFromRecentPorts(agent: Agent, tasks: TaskTable, nowMs: number): number {
  const { ports } = agent.info;
  const [first, last] = [ports[0]?.[0] ?? 0, ports.at(-1)?.[1] ?? 0];
  const span = last - first + 1;
  const inUse = [...tasks.on(agent).ofServices].flatMap((task) => task.ports);
  const newest = inUse.findLast((port) => first <= port && port <= last) ?? first;
  return first + ((newest - first + Math.ceil(span / 4) + (nowMs % Math.ceil(span / 2))) % span);
}
