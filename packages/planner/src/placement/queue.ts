import { FitTree } from './fit-tree.js';
import type { Lane } from './lane.js';

// The tree finds what is large enough, so work that is small enough is found by its negated sizes.
const negated = (sizes: readonly number[]): number[] => sizes.map((size) => -size);

/** The work that waits for offers: by priority, then the job that holds the least, then the longest waiting. */
export class LaneQueue {
  /** Queued or parked. */
  readonly waiting = new Set<Lane>();
  /** Lanes that have yet to be tried against the offers that are already held. */
  readonly fresh = new Set<Lane>();
  pendingInstances = 0;
  /** When any lane last got a task. */
  servedAtMs = 0;
  readonly #tree = new FitTree<Lane>();
  #tickets = 0;

  get queuedCount(): number {
    return this.#tree.size;
  }

  /** Brings the queue up to date with the lane's pending instances and its job's share. */
  update(lane: Lane, mayLaunch: boolean, nowMs: number): void {
    this.pendingInstances += lane.pending.size - lane.countedPending;
    lane.countedPending = lane.pending.size;
    if (!mayLaunch || lane.pending.size === 0) {
      this.#leave(lane);
    } else if (lane.state === 'idle') {
      lane.ticket = this.#tickets++;
      lane.waitingSinceMs = lane.servedAtMs = nowMs;
      lane.state = 'parked';
      this.waiting.add(lane);
      this.refresh(lane);
    } else if (lane.state === 'queued' && lane.rankedStanding !== lane.job.standing) {
      this.#rank(lane);
    }
  }

  remove(lane: Lane): void {
    this.pendingInstances -= lane.countedPending;
    lane.countedPending = 0;
    this.#leave(lane);
  }

  /** Something changed that may let a waiting lane fit where it did not. */
  refresh(lane: Lane): void {
    if (lane.state === 'idle') return;
    if (lane.state === 'parked') this.#rank(lane);
    lane.state = 'queued';
    this.fresh.add(lane);
  }

  park(lane: Lane): void {
    lane.state = 'parked';
    this.#tree.delete(lane);
  }

  /** The first lane that needs no more than these sizes and is accepted. */
  first(sizes: readonly number[], accepts: (lane: Lane) => boolean): Lane | undefined {
    return this.#tree.find(negated(sizes), accepts);
  }

  #rank(lane: Lane): void {
    lane.rankedStanding = lane.job.standing;
    this.#tree.set(lane, [-lane.job.policy.priority, lane.rankedStanding, lane.ticket], negated(lane.sizes));
  }

  #leave(lane: Lane): void {
    if (lane.state === 'idle') return;
    lane.state = 'idle';
    this.waiting.delete(lane);
    this.fresh.delete(lane);
    this.#tree.delete(lane);
  }
}
