import type { FleetTransition } from './status.js';

export interface HandlerContext {
  /** Aborts only when the manager is stopping. Work that must not be cut half-way watches this one. */
  shutdown: AbortSignal;
  /** Where the record was just written, if anywhere. */
  statusFilePath?: string | undefined;
}

/**
 * Carries out a transition, and resolves once it is complete. It is run again after a failure or a
 * crash, so running it twice must be harmless. `signal` aborts when the result is no longer wanted:
 * a newer request has arrived, or the manager is stopping.
 */
export type FleetHandler = (transition: FleetTransition, signal: AbortSignal, context: HandlerContext) => Promise<void>;
