import type { Agent } from '../../cluster/agent.js';
import type { Cluster } from '../../cluster/cluster.js';
import type { Template } from '../../jobs/template.js';
import type { Version } from '../../jobs/version.js';
import { addCount, changeIn, Counted, PLACED } from '../../tasks/counted.js';
import type { Task } from '../../tasks/task.js';
import { checkFor, EvenCheck, type Check } from './checks.js';

/** Where a task was counted. It is taken off those same counts, even if its agent's attributes have changed. */
class CountedPlace {
  readonly counts: ConstraintCounts;
  /** For each counting check. Undefined while it is in none of them. */
  readonly values: readonly (string | undefined)[] | undefined;

  constructor(counts: ConstraintCounts, values?: readonly (string | undefined)[]) {
    this.counts = counts;
    this.values = values;
  }
}

/** A job's constraints, with the counts of its tasks that they go by. */
export class ConstraintCounts {
  /** Those that go by the agent alone, and those that also go by where the job's tasks are. */
  readonly fixed: readonly Check[];
  readonly counting: readonly Check[];
  readonly evenChecks: readonly EvenCheck[];
  /** Only for a job that spreads. */
  readonly #tasksByAgent: Map<Agent, number> | undefined;
  readonly #nowhere: CountedPlace = new CountedPlace(this);
  /** An instance that is held back at an earlier version is placed by that version's constraints. */
  readonly #ofHeldBack: ConstraintCounts[];
  readonly #version: number;
  /** Only of such a version. A task itself has room only for its place in the counts of the job's own version. */
  readonly #places: Map<Task, CountedPlace> | undefined;
  #clusterRevision = -1;

  constructor({ policy, record }: Version, heldBack: readonly Version[] = [], isHeldBack = false) {
    const checks = policy.constraints.map((constraint) => checkFor(constraint, isHeldBack));
    this.#ofHeldBack = heldBack.map((version) => new ConstraintCounts(version, [], true));
    this.#version = record.version;
    this.#places = isHeldBack ? new Map() : undefined;
    this.fixed = checks.filter((check) => check.counts === 0);
    this.counting = checks.filter((check) => check.counts !== 0);
    this.evenChecks = checks.filter((check) => check instanceof EvenCheck);
    this.#tasksByAgent = policy.placement === 'spread' && !isHeldBack ? new Map() : undefined;
  }

  /** Those that a task of this template is placed by. */
  of({ heldBackVersion }: Template): ConstraintCounts {
    return this.#ofHeldBack.find((counts) => counts.#version === heldBackVersion) ?? this;
  }

  /** Whether any agent's coming or going changes where tasks may go. */
  get dependOnCluster(): boolean {
    return this.evenChecks.length > 0;
  }

  /** With those of the versions that instances are held back at. */
  get allEvenChecks(): readonly EvenCheck[] {
    return [this, ...this.#ofHeldBack].flatMap(({ evenChecks }) => evenChecks);
  }

  /** Tells GROUP_BY which values there are. It does nothing unless the cluster has changed. */
  learnValues(cluster: Cluster, isUsable: (agent: Agent) => boolean): void {
    if (cluster.revision === this.#clusterRevision) return;
    this.#clusterRevision = cluster.revision;
    for (const check of this.evenChecks) {
      const values = new Set<string>();
      for (const [value, agents] of cluster.agentsBy(check.constraint.field)) {
        if (agents.some(isUsable)) values.add(value);
      }
      check.setValues(values);
    }
  }

  /** How many more tasks the check admits on the agent, perhaps as if one of the job's tasks had ended. */
  allowance(check: Check, agent: Agent, without?: Task): number {
    const isCounted = without && without.countedAs & check.counts;
    const freed = isCounted ? this.#placeOf(without)?.values?.[this.counting.indexOf(check)] : undefined;
    return check.allowance(agent.fieldValue(check.constraint.field), freed);
  }

  admits(agent: Agent): boolean {
    return [...this.fixed, ...this.counting].every((check) => this.allowance(check, agent) > 0);
  }

  /** Whether the job's tasks must stay together, and are somewhere else. */
  isApart(agent: Agent): boolean {
    for (const check of this.counting) {
      const value = check.constraint.kind === 'together' ? agent.fieldValue(check.constraint.field) : undefined;
      if (value !== undefined && check.allowance(value) === 0) return true;
    }
    return false;
  }

  tasksOn(agent: Agent): number {
    return this.#tasksByAgent?.get(agent) ?? 0;
  }

  /** Counts an instance that is tied to the agent, wherever its task's `Counted` flags do not. Returns what ends that. */
  holdPlace(agent: Agent, countedAs: number): () => void {
    const ends = this.#ofHeldBack.map((counts) => counts.holdPlace(agent, countedAs));
    const values = this.counting.map(({ constraint, counts }) =>
      countedAs & counts ? undefined : agent.fieldValue(constraint.field),
    );
    const add = (change: number): void => {
      if (this.#tasksByAgent && !(countedAs & Counted.staying)) addCount(this.#tasksByAgent, agent, change);
      for (const [at, value] of values.entries()) if (value !== undefined) this.counting[at]?.count(value, change);
    };
    add(1);
    return () => {
      add(-1);
      for (const end of ends) end();
    };
  }

  /** Moves a task from one set of `Counted` flags to another. */
  count(task: Task, countedAs: number, after: number): void {
    const place = this.#placeOf(task);
    const before = place ? countedAs : 0;
    for (const counts of this.#ofHeldBack) counts.count(task, countedAs, after);
    if (this.#places) this.#places.delete(task);
    else task.countedIn = this.#nowhere;
    if (this.#tasksByAgent) addCount(this.#tasksByAgent, task.agent, changeIn(Counted.staying, before, after));
    if (this.counting.length === 0) return;
    const values = place?.values ?? this.counting.map(({ constraint }) => task.agent.fieldValue(constraint.field));
    if (after & PLACED && this.#places) this.#places.set(task, new CountedPlace(this, values));
    else if (after & PLACED) task.countedIn = new CountedPlace(this, values);
    for (let at = 0; at < values.length; at++) {
      const check = this.counting[at] as Check;
      const value = values[at];
      const change = changeIn(check.counts, before, after);
      if (value !== undefined && change !== 0) check.count(value, change);
    }
  }

  #placeOf(task: Task): CountedPlace | undefined {
    const countedIn = this.#places ? this.#places.get(task) : task.countedIn;
    return countedIn instanceof CountedPlace && countedIn.counts === this ? countedIn : undefined;
  }
}
