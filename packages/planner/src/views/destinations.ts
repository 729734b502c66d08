// Whether the tasks of draining agents have anywhere to go. It tries them on a draft of the other agents' room.
import type { Constraint } from '@paceline/jobspec';
import type { Room } from '@paceline/taskbuilder';
import { counted } from '@paceline/text';
import { grouped } from '@paceline/text/numbers';
import type { Agent } from '../cluster/agent.js';
import { addUsage, noUsage, type Usage } from '../cluster/usage.js';
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import { withinPoolLimits } from '../placement/caps.js';
import { checkFor, EvenCheck, type Check } from '../placement/constraints/checks.js';
import { couldHost } from '../placement/fit.js';
import { COUNTED, freeByCount } from '../placement/free-room.js';
import type { Placement } from '../placement/placement.js';
import { STACK } from '../placement/stack.js';
import type { Ask } from '../placement/stages.js';
import { addCount } from '../tasks/counted.js';
import type { Task } from '../tasks/task.js';

/** A task that would be followed by another. */
export interface Mover {
  readonly task: Task;
  readonly job: Job;
}

interface DraftRoom {
  /** What the services there leave, of every resource. */
  readonly room: Room;
  readonly added: Usage;
}

/** For each task that has nowhere to go, a sentence on what is in the way. The largest choose first. */
export function findStranded(
  movers: readonly Mover[],
  leaving: ReadonlySet<Agent>,
  around: Placement,
): Map<Task, string> {
  const draft = new Draft(leaving, around);
  const stranded = new Map<Task, string>();
  const sized = movers.map((mover) => ({ ...mover, template: nextTemplate(mover) }));
  sized.sort(
    ({ template: { usage: a } }, { template: { usage: b } }) => b.cpusMilli - a.cpusMilli || b.memMilli - a.memMilli,
  );
  for (const { task, job, template } of sized) {
    const obstacles = task.hasVolumes
      ? pinnedText(job)
      : draft.move(task, { job, template, constraints: around.work.constraintsOf(job).of(template) });
    if (obstacles !== undefined) stranded.set(task, obstacles);
  }
  return stranded;
}

function pinnedText({ name }: Job): string {
  const remedy = `A deadline for the drain, or \`paceline kill ${name} --instance N\`, stops it until the host is back.`;
  return `An instance stays with its persistent volumes. ${remedy}`;
}

function nextTemplate({ job, task: { instance } }: Mover): Template {
  return job.isDueToMove(instance) ? job.target.templateFor(instance) : job.templateFor(instance);
}

class Draft {
  readonly #leaving: ReadonlySet<Agent>;
  readonly #around: Placement;
  readonly #others: readonly Agent[];
  readonly #rooms = new Map<Agent, DraftRoom>();
  readonly #checks = new Map<readonly Constraint[], Check[]>();
  /** Searches that found nothing, and would again. */
  readonly #failed = new Map<string, string>();
  /** A search starts where the last one succeeded, so most look at few agents. */
  #cursor = 0;

  constructor(leaving: ReadonlySet<Agent>, around: Placement) {
    this.#leaving = leaving;
    this.#around = around;
    this.#others = [...around.cluster.agents.values()].filter((agent) => agent.mode !== 'gone' && !leaving.has(agent));
  }

  /** Returns what is in the way, if no agent takes the task's successor. */
  move(task: Task, ask: Ask): string | undefined {
    const { job, template } = ask;
    const { maxUnavailable, inPlaceWhenFull } = job.policy.update;
    const mayStopFirst = maxUnavailable > 0 || inPlaceWhenFull;
    const demand = mayStopFirst ? { ...ask, without: task } : ask;
    if (job.isService && withinPoolLimits.count(demand, this.#around) === 0)
      return `No new task may start, because ${withinPoolLimits.explain(demand, this.#around).cause}.`;
    const checks = this.#checksOf(ask);
    const countedAt = ({ constraint: { kind, field } }: Check): string | undefined =>
      kind === 'limit' && field !== 'hostname' ? task.agent.fieldValue(field) : undefined;
    // A task that may stop first leaves its place under a limit to its successor.
    const freed = checks.map((check) => (mayStopFirst ? countedAt(check) : undefined));
    const search = JSON.stringify([job.id, template.groupKey, freed]);
    if (this.#failed.has(search)) return this.#failed.get(search);

    const obstacles = new Map<string, number>();
    for (let tried = 0; tried < this.#others.length; tried++) {
      const agent = this.#others[this.#cursor] as Agent;
      const obstacle = this.#obstacleOn(agent, ask, checks, freed);
      if (obstacle === undefined) {
        if (job.isService) this.#take(agent, template);
        for (const check of checks) {
          count(check, agent.fieldValue(check.constraint.field), 1);
          count(check, countedAt(check), -1);
        }
        return undefined;
      }
      addCount(obstacles, obstacle, 1);
      this.#cursor = (this.#cursor + 1) % this.#others.length;
    }
    const causes = [...obstacles].sort(([, a], [, b]) => b - a).map(([what, agents]) => `${grouped(agents)} ${what}`);
    const sentence =
      causes.length === 0
        ? 'No other agent is left.'
        : `Of ${counted(this.#others.length, 'other agent')}: ${causes.join(', ')}.`;
    this.#failed.set(search, sentence);
    return sentence;
  }

  #obstacleOn(
    agent: Agent,
    ask: Ask,
    checks: readonly Check[],
    freed: readonly (string | undefined)[],
  ): string | undefined {
    const filter = STACK.agentFilters.find((one) => one.count(ask, agent, this.#around) === 0);
    if (filter) return filter.explain(ask, agent, this.#around).obstacle;
    // Batch work is used to waiting for room, so it is stranded only if no agent could ever take it.
    if (ask.job.kind === 'batch') return undefined;
    const broken = checks.find(
      (check, at) => check.allowance(agent.fieldValue(check.constraint.field), freed[at]) === 0,
    );
    if (broken) return `ruled out by ${broken.constraint.text}`;

    const { template } = ask;
    const { room, added } = this.#roomOn(agent);
    const free = freeByCount(template, agent, this.#around);
    const [lacking = room.shortages(template.need)[0]?.resource] =
      [...COUNTED].find(([, key]) => template.usage[key] > Math.max(0, free[key] - added[key])) ?? [];
    return lacking === undefined || !agent.info.isCapacityKnown ? undefined : `short of ${lacking}`;
  }

  #roomOn(agent: Agent): DraftRoom {
    let draft = this.#rooms.get(agent);
    if (draft) return draft;
    this.#rooms.set(agent, (draft = { room: agent.whenEmpty(undefined).copy(), added: noUsage() }));
    for (const { assignment, isKept } of this.#around.tasks.on(agent).ofServices)
      if (assignment && isKept) draft.room.take(assignment.template.need, 1);
    return draft;
  }

  #take(agent: Agent, { need, usage }: Template): void {
    const { room, added } = this.#roomOn(agent);
    room.take(need, 1);
    addUsage(added, usage, 1);
  }

  /** A service's counting constraints, with counts of their own. */
  #checksOf(ask: Ask): Check[] {
    const { job, template } = ask;
    const { constraints } = job.versionOf(template).policy;
    if (job.kind === 'batch' || constraints.length === 0) return [];
    const known = this.#checks.get(constraints);
    if (known) return known;
    const checks = constraints.map((constraint) => checkFor(constraint)).filter((check) => this.#mayBlock(check, ask));
    for (const { agent, isKept } of checks.length > 0 ? this.#around.tasks.of(job).tasks() : []) {
      for (const check of isKept ? checks : []) {
        const { kind, field } = check.constraint;
        if (kind === 'limit' || !this.#leaving.has(agent)) count(check, agent.fieldValue(field), 1);
      }
    }
    this.#checks.set(constraints, checks);
    return checks;
  }

  /** GROUP_BY gives way where there is no room, so it strands a task only if too few values are left for its count. */
  #mayBlock(check: Check, ask: Ask): boolean {
    if (!(check instanceof EvenCheck)) return check.counts !== 0;
    const { field, minValues } = check.constraint;
    const isUsable = (agent: Agent): boolean => !this.#leaving.has(agent) && couldHost(ask, agent, this.#around);
    const usable = [...this.#around.cluster.agentsBy(field).values()].filter((agents) => agents.some(isUsable));
    return usable.length < minValues;
  }
}

function count(check: Check, value: string | undefined, change: number): void {
  if (value !== undefined) check.count(value, change);
}
