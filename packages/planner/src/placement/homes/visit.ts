import { addTotals, NO_RESOURCES, type HeldOffer, type ResourcePart, type Storage } from '@paceline/core';
import { OperationBuilder, type Room } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import type { Amounts } from '../../records/volumes.js';
import type { Volume } from '../../volumes/home.js';
import { roomOn } from '../offer-index.js';
import type { Surroundings } from '../stages.js';
import { reservedIn, showsVolume } from './shown.js';

/** One look at the offers that one ACCEPT could spend. */
export class Visit {
  readonly agent: Agent;
  readonly role: string;
  /** The ids of the agent's earmarked offers that it leaves out. */
  readonly except: readonly string[] | undefined;
  /** False if the offers are kept for other work, so that only what is under our labels may be touched. */
  readonly mayTakeRoom: boolean;
  readonly offers: readonly HeldOffer[];
  readonly storage: readonly Storage[];
  readonly #around: Surroundings;

  constructor(around: Surroundings, agent: Agent, role: string, except?: readonly string[], mayTakeRoom = true) {
    this.#around = around;
    this.agent = agent;
    this.role = role;
    this.except = except;
    this.mayTakeRoom = mayTakeRoom;
    this.offers = around.cluster.pool
      .offersOn(agent.info.id)
      .filter((offer) => offer.role === role && !except?.includes(offer.id));
    this.storage = this.offers.map(({ storage }) => storage);
  }

  shows({ record }: Volume): boolean {
    return showsVolume(this.storage, record);
  }

  reservedFor({ record }: Volume): Amounts {
    return reservedIn(this.storage, record);
  }

  /** What any task could use. */
  newRoom(): Room {
    const totals = this.offers.reduce((sum, { resources }) => addTotals(sum, resources), NO_RESOURCES);
    return roomOn(this.agent, totals, this.#around);
  }

  newBuilder(part?: ResourcePart): OperationBuilder {
    const { principal } = this.#around.context.settings;
    return new OperationBuilder(
      this.offers.map(({ bytes }) => bytes),
      { principal, part },
    );
  }
}
