import type { v1 } from '@paceline/mesos/codec';
import type { Cancel } from '../clock.js';
import type { Agent } from './agent.js';
import type { Framework } from './framework.js';

/** An operation with an id, from its ACCEPT until its feedback is acknowledged. */
export interface OpenOperation {
  readonly id: string;
  readonly framework: Framework;
  readonly agent: Agent;
  /** The master that accepted it. */
  readonly masterId: string;
  /** What the agent reports. Nothing if the operation was sent into a partition. */
  readonly outcome: { readonly state: v1.OperationState; readonly uuid: Buffer } | undefined;
  /** Until then the agent reports nothing. */
  readonly dueMs: number;
  /** Whether the master has heard the outcome. */
  isReported: boolean;
  cancelSend: Cancel | undefined;
}

/** A fault that makes agents fail operations. */
export interface OperationFailures {
  readonly type: v1.Offer.Operation.Type | undefined;
  readonly probability: number;
  remaining: number;
}
