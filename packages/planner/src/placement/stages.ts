// What the stages of the placement stack are given, and what they answer. None of them changes anything.
import type { Agent } from '../cluster/agent.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Controls } from '../controls/controls.js';
import type { PoolTree } from '../pools/pool-tree.js';
import type { Pool } from '../pools/pool.js';
import type { Context } from '../records/context.js';
import type { SecretTable } from '../secrets/secret-table.js';
import type { TaskTable } from '../tasks/task-table.js';
import type { Task } from '../tasks/task.js';
import type { VolumeTable } from '../volumes/volume-table.js';
import type { EarmarkedRoom } from './earmarks/earmark.js';
import type { NamedPorts } from './named-ports.js';
import type { AgentOffers } from './offer-index.js';
import type { PendingGroup } from './pending-group.js';
import type { Borrowing } from './pools/borrowing.js';
import type { Demand, Headroom } from './pools/headroom.js';
import type { Precedence } from './pools/precedence.js';

export interface Surroundings {
  readonly context: Context;
  readonly controls: Controls;
  readonly cluster: Cluster;
  readonly pools: PoolTree;
  readonly tasks: TaskTable;
  readonly secrets: SecretTable;
  readonly volumes: VolumeTable;
  readonly namedPorts: NamedPorts;
  readonly precedence: Precedence;
  readonly headroom: Headroom;
  readonly borrowing: Borrowing;
}

/** A kind of task that wants a place, perhaps as if one of its job's tasks had ended. */
export type Ask = Pick<PendingGroup, 'job' | 'template' | 'constraints'> & {
  readonly without?: Task;
  readonly pending?: PendingGroup['pending'];
};

/** Why a filter admits no task. */
export interface Obstacle {
  /** Completes "3 agents are …". */
  readonly obstacle: string;
  /** Those that are lacking, if that is the obstacle. */
  readonly resources?: readonly string[];
  /** A clause about one agent. */
  readonly lacks: string;
  /** How far the agent is from fitting. Below 1 when only free resources lack: the largest share that is missing. */
  readonly distance: number;
}

/** It answers with a count of tasks, not with yes or no: placing many in one decision is where the speed comes from. */
export interface Filter<Who, Where> {
  count(who: Who, where: Where, around: Surroundings): number;
  /** Asked only when the count is 0, and only for `why`. */
  explain(who: Who, where: Where, around: Surroundings): Obstacle;
}

export type AgentFilter = Filter<Ask, Agent>;
export type OfferFilter = Filter<PendingGroup, EarmarkedRoom & Pick<AgentOffers, 'agent' | 'role' | 'isOnGpuAgent'>>;

/** Why a cap admits no task. */
export interface CapReason {
  /** Completes "3 instances wait, because …". */
  readonly cause: string;
  readonly remedy: string;
  /** Set if it helps to know which jobs use this. */
  readonly usedUp?: { readonly pool: Pool; readonly resource: string };
}

/** How many more such tasks the job may have, on all agents together. */
export interface Cap {
  count(demand: Demand, around: Surroundings): number;
  /** Asked only when the count is 0. */
  explain(demand: Demand, around: Surroundings): CapReason;
}

/** Lower is better. Nothing can beat 0. */
export type Scorer = (group: PendingGroup, offers: AgentOffers) => number;
/** Lower goes first. */
export type Order = (group: PendingGroup, around: Surroundings) => number;
export type Admission = (group: PendingGroup, around: Surroundings) => boolean;
