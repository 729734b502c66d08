import type { Node } from '../model/node.js';
import type { Task } from '../model/task.js';
import type { Template } from '../model/template.js';
import type { Version } from '../model/version.js';
import { checkFor, EvenCheck, Tally, type Check } from './constraints.js';
import { wouldShareDirectory } from './directories.js';

/** Where one job's tasks may go, given where its other tasks are. */
export class Rules {
  /** Whether placing or ending a task changes where the next may go. */
  readonly dependOnTasks: boolean;
  readonly #version: Version;
  readonly #checks: readonly Check[];
  readonly #evenChecks: readonly EvenCheck[];
  /** Only for a job that spreads. */
  readonly #tasksByNode: Map<Node, number> | undefined;
  #clusterRevision = -1;

  constructor(version: Version) {
    this.#version = version;
    this.#checks = version.policy.constraints.map(checkFor);
    this.#evenChecks = this.#checks.filter((check) => check instanceof EvenCheck);
    this.dependOnTasks = this.#checks.some((check) => check.tally !== 0);
    this.#tasksByNode = version.policy.placement === 'spread' ? new Map() : undefined;
  }

  /** Whether any agent's coming or going changes where tasks may go. */
  get dependOnCluster(): boolean {
    return this.#evenChecks.length > 0;
  }

  /** Tells GROUP_BY which values there are. It does nothing unless the revision is new. */
  survey(nodes: ReadonlyMap<string, Node>, clusterRevision: number): void {
    if (!this.dependOnCluster || clusterRevision === this.#clusterRevision) return;
    this.#clusterRevision = clusterRevision;
    const usable = [...nodes.values()].filter((node) => this.couldHost(node, this.#version.common));
    for (const check of this.#evenChecks) {
      check.setValues(new Set(usable.flatMap((node) => node.fieldValue(check.constraint.field) ?? [])));
    }
  }

  /** Whether the task could run there if nothing else did. */
  couldHost(node: Node, template: Template): boolean {
    if (!node.takesTasks || this.#isAbroad(node)) return false;
    if (node.agent.isCapacityKnown && node.whenEmpty(this.#version.policy.role).countFits(template.need) === 0)
      return false;
    return this.#checks.every((check) => check.tally !== 0 || allowanceOn(node, check) > 0);
  }

  /** The same, given where the job's tasks are now. */
  couldTake(node: Node, template: Template): boolean {
    return this.couldHost(node, template) && this.allowance(node, template) > 0;
  }

  /** How many more tasks the constraints admit. With a template, the region and the directories that it writes count too. */
  allowance(node: Node, template?: Template): number {
    if (template && (this.#isAbroad(node) || wouldShareDirectory(node, this.#version.record.jobId, template))) return 0;
    let allowance = Infinity;
    for (const check of this.#checks) {
      allowance = Math.min(allowance, allowanceOn(node, check));
      if (allowance === 0) break;
    }
    return allowance;
  }

  /** Whether the job's tasks must stay together, and are somewhere else. */
  isApart(node: Node): boolean {
    if (!this.dependOnTasks) return false;
    return this.#checks.some((check) => {
      const value = check.constraint.kind === 'together' ? node.fieldValue(check.constraint.field) : undefined;
      return value !== undefined && check.allowance(value) === 0;
    });
  }

  /** The text of the first rule that keeps the task off the agent. */
  objectionTo(node: Node, template: Template): string | undefined {
    if (this.#isAbroad(node)) return "being outside the master's region, as the job has no @region or @zone constraint";
    if (wouldShareDirectory(node, this.#version.record.jobId, template)) return 'a task that writes the same hostPath';
    return this.#checks.find((check) => allowanceOn(node, check) === 0)?.constraint.text;
  }

  #isAbroad({ isRemote }: Node): boolean {
    return isRemote && !this.#checks.some(({ constraint: { field } }) => field === '@region' || field === '@zone');
  }

  tasksOn(node: Node): number {
    return this.#tasksByNode?.get(node) ?? 0;
  }

  /** Moves a task from one set of `Tally` flags to another. */
  recount(task: Task, before: number, after: number): void {
    const changeIn = (tally: number): number => Math.sign(after & tally) - Math.sign(before & tally);
    if (this.#tasksByNode) {
      const count = this.tasksOn(task.node) + changeIn(Tally.staying);
      if (count === 0) this.#tasksByNode.delete(task.node);
      else this.#tasksByNode.set(task.node, count);
    }
    if (!this.dependOnTasks) return;
    // The values are kept with the task, so that it is taken off the counts that it was added to.
    if (before === 0) task.constraintValues = this.#checks.map((check) => task.node.fieldValue(check.constraint.field));
    this.#checks.forEach((check, at) => {
      const value = task.constraintValues?.[at];
      const change = changeIn(check.tally);
      if (value !== undefined && change !== 0) check.count(value, change);
    });
  }
}

function allowanceOn(node: Node, check: Check): number {
  return check.allowance(node.fieldValue(check.constraint.field));
}
