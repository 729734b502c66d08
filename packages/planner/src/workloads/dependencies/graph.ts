// Which jobs name which in `after`, and whether a change would close a cycle.
import { dependenciesOf, type JobSpec } from '@paceline/jobspec';
import { parentNameIn } from '../../jobs/child-names.js';
import type { Job } from '../../jobs/job.js';

const NOBODY: ReadonlySet<Job> = new Set();

function addTo<Value>(sets: Map<string, Set<Value>>, key: string, value: Value): void {
  sets.set(key, (sets.get(key) ?? new Set<Value>()).add(value));
}

function removeFrom<Value>(sets: Map<string, Set<Value>>, key: string, value: Value): void {
  const set = sets.get(key);
  if (set?.delete(value) && set.size === 0) sets.delete(key);
}

/**
 * Looks breadth first for a way from `start` back to itself, and yields after each edge. It returns the way, with
 * `start` at both ends.
 */
function* searchLoop(start: string, next: (name: string) => Iterable<string>): Generator<void, string[] | undefined> {
  const cameFrom = new Map<string, string | undefined>([[start, undefined]]);
  for (const name of cameFrom.keys()) {
    for (const other of next(name)) {
      if (other === start) {
        const way = [start];
        for (let at: string | undefined = name; at !== undefined; at = cameFrom.get(at)) way.push(at);
        return way.reverse();
      }
      if (!cameFrom.has(other)) cameFrom.set(other, name);
      yield;
    }
  }
  return undefined;
}

/** It holds only the jobs that have `after`. A parent is a name, since it need not exist. */
export class DependencyGraph {
  readonly #parents = new Map<string, readonly string[]>();
  readonly #dependents = new Map<string, Set<Job>>();
  /** The parents whose names are like a child's, by the name of the template that would create them. */
  readonly #childNames = new Map<string, Set<string>>();
  readonly #isTemplate: (name: string) => boolean;

  constructor(isTemplate: (name: string) => boolean) {
    this.#isTemplate = isTemplate;
  }

  get isEmpty(): boolean {
    return this.#parents.size === 0;
  }

  dependentsOf(name: string): ReadonlySet<Job> {
    return this.#dependents.get(name) ?? NOBODY;
  }

  parentsOf(name: string): readonly string[] {
    return this.#parents.get(name) ?? [];
  }

  setParents(job: Job, parents: readonly string[]): void {
    const before = this.parentsOf(job.name);
    if (before.length === parents.length && before.every((name, at) => name === parents[at])) return;
    for (const name of before) {
      const template = parentNameIn(name);
      removeFrom(this.#dependents, name, job);
      if (template !== undefined && !this.#dependents.has(name)) removeFrom(this.#childNames, template, name);
    }
    for (const name of parents) {
      const template = parentNameIn(name);
      addTo(this.#dependents, name, job);
      if (template !== undefined) addTo(this.#childNames, template, name);
    }
    if (parents.length > 0) this.#parents.set(job.name, parents);
    else this.#parents.delete(job.name);
  }

  /**
   * The cycle that the spec would close, from its job through each parent and back. It searches up and down in turns
   * and stops with the shorter side, so a long chain is cheap to build in any order. A child counts as waiting for its
   * template, since it is not created, or not released, before the template's parents have done their part.
   */
  findCycle({ name: start, after, schedule }: JobSpec): string[] | undefined {
    // A schedule gives the job children, through which a parent that it had before can close a cycle.
    const known = schedule ? [] : this.parentsOf(start);
    const added = dependenciesOf(after).flatMap(({ job }) => (known.includes(job) ? [] : job));
    if (added.length === 0) return undefined;
    const isTemplate = (name: string): boolean => (name === start ? !!schedule : this.#isTemplate(name));
    const namesAbove = (name: string): readonly string[] => {
      if (name === start) return added;
      const template = parentNameIn(name);
      return template !== undefined && isTemplate(template)
        ? [...this.parentsOf(name), template]
        : this.parentsOf(name);
    };
    const up = searchLoop(start, namesAbove);
    const down = searchLoop(start, (name) =>
      added.includes(name) ? [start] : this.#namesBelow(name, isTemplate(name), added),
    );
    for (;;) {
      const [above, below] = [up.next(), down.next()];
      if (above.done) return above.value;
      if (below.done) return below.value?.reverse();
    }
  }

  /** `added` are the parents that the graph does not hold yet. */
  *#namesBelow(name: string, isTemplate: boolean, added: readonly string[]): Generator<string> {
    for (const dependent of this.dependentsOf(name)) yield dependent.name;
    if (!isTemplate) return;
    yield* this.#childNames.get(name) ?? [];
    yield* added.filter((parent) => parentNameIn(parent) === name);
  }
}
