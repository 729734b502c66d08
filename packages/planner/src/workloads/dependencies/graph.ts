// Which jobs name which in `after`, and whether a change would close a cycle.
import { dependenciesOf, type JobSpec } from '@paceline/jobspec';
import type { Job } from '../../jobs/job.js';

const NOBODY: ReadonlySet<Job> = new Set();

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
      const dependents = this.#dependents.get(name);
      if (dependents?.delete(job) && dependents.size === 0) this.#dependents.delete(name);
    }
    for (const name of parents) this.#dependents.set(name, (this.#dependents.get(name) ?? new Set<Job>()).add(job));
    if (parents.length > 0) this.#parents.set(job.name, parents);
    else this.#parents.delete(job.name);
  }

  /**
   * The cycle that the spec would close, from its job through each parent and back. It searches up and down in turns
   * and stops with the shorter side, so a long chain is cheap to build in any order.
   */
  findCycle({ name: start, after }: JobSpec): string[] | undefined {
    const known = this.parentsOf(start);
    const added = dependenciesOf(after).flatMap(({ job }) => (known.includes(job) ? [] : job));
    if (added.length === 0) return undefined;
    const up = searchLoop(start, (name) => (name === start ? added : this.parentsOf(name)));
    const down = searchLoop(start, (name) => (added.includes(name) ? [start] : this.#namesBelow(name)));
    for (;;) {
      const [above, below] = [up.next(), down.next()];
      if (above.done) return above.value;
      if (below.done) return below.value?.reverse();
    }
  }

  *#namesBelow(name: string): Generator<string> {
    for (const dependent of this.dependentsOf(name)) yield dependent.name;
  }
}
