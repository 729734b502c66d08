import type { OfferPool } from '@paceline/core';
import { Room } from '@paceline/taskbuilder';
import type { Node } from '../model/node.js';
import { FitTree } from './fit-tree.js';
import { sizesOfRoom } from './lane.js';

/** What one agent offers to one role. */
export interface Opening {
  readonly node: Node;
  readonly role: string;
  readonly room: Room;
  readonly isOnGpuAgent: boolean;
  readonly ticket: number;
  sizes: readonly number[];
}

/** Hardly any task can do without cpus. Mesos offers such leftovers again, despite any filter, once cpus come free. */
export function isScraps({ room }: Opening): boolean {
  return room.scalarMilli('cpus') + room.revocableCpusMilli === 0;
}

/** The held offers, indexed by what is free, with GPU agents apart from the rest. */
export class Supply {
  readonly plain = new FitTree<Opening>();
  readonly withGpus = new FitTree<Opening>();
  /** Openings that have yet to be tried against the work that was already waiting. */
  readonly fresh = new Set<Opening>();
  /** Openings that no waiting work could use, and that are not worth holding. */
  readonly scraps: Opening[] = [];
  /** More offers of the same allocation are about to arrive, and placing should wait to see them all. */
  isFilling = false;
  readonly #openingsByNode = new Map<Node, readonly Opening[]>();
  readonly #staleNodes = new Set<Node>();
  #tickets = 0;

  get size(): number {
    return this.plain.size + this.withGpus.size;
  }

  /** The agent's offers, or its fitness for tasks, changed. */
  invalidate(node: Node): void {
    this.#staleNodes.add(node);
  }

  catchUp(offers: OfferPool): void {
    for (const node of this.#staleNodes) {
      for (const opening of this.#openingsByNode.get(node) ?? []) {
        this.#treeOf(opening).delete(opening);
        this.fresh.delete(opening);
      }
      const held = node.takesTasks ? offers.offersOn(node.agent.id) : [];
      const roles = held.map(({ role }) => role).filter((role, at, all) => all.indexOf(role) === at);
      if (roles.length === 0) this.#openingsByNode.delete(node);
      else
        this.#openingsByNode.set(
          node,
          roles.map((role) => this.#open(node, role, offers)),
        );
    }
    this.#staleNodes.clear();
  }

  /** Call after taking from the opening's room. */
  resize(opening: Opening): void {
    opening.sizes = sizesOfRoom(opening.room);
    const freeCpusMilli = opening.sizes[0] ?? 0;
    this.#treeOf(opening).set(opening, [freeCpusMilli, opening.ticket], opening.sizes);
  }

  clear(): void {
    this.isFilling = false;
    for (const node of this.#openingsByNode.keys()) this.invalidate(node);
  }

  #open(node: Node, role: string, offers: OfferPool): Opening {
    const room = new Room(offers.available(node.agent.id, role), node.portContext);
    const opening = { node, role, room, isOnGpuAgent: node.hasGpus, ticket: this.#tickets++, sizes: [] };
    this.resize(opening);
    this.fresh.add(opening);
    return opening;
  }

  #treeOf(opening: Opening): FitTree<Opening> {
    return opening.isOnGpuAgent ? this.withGpus : this.plain;
  }
}
