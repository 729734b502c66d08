import type { JobCondition } from '@paceline/api';
import type { ResourceTotals } from '@paceline/core';
import type { FleetStatus } from '@paceline/fleet';

export type JobStatus =
  | 'scheduled'
  | 'pending'
  | 'running'
  | 'updating'
  | 'canary'
  | 'rolling-back'
  | 'succeeded'
  | 'failed'
  | 'stopping'
  | 'stopped'
  | 'deleting';

export type WarningCode =
  | 'kills-paused'
  | 'replacements-paused'
  | 'rollout-failed'
  | 'fleet-protected'
  | 'build-failed'
  | 'store-is-old'
  | 'agent-resting';

/** Something that happened, for listeners and the log. Task updates are reported apart. */
export type Notice =
  | {
      readonly type: 'job';
      readonly job: string;
      readonly status: JobStatus | 'deleted';
      readonly condition: JobCondition;
      readonly version: number;
    }
  | {
      readonly type: 'host';
      readonly cause: 'offer' | 'rescind' | 'launch' | 'expiry' | 'changed' | 'left';
      readonly agentId: string;
      readonly hostname: string;
      /** `resourcesView` makes JSON of it. */
      readonly available: ResourceTotals;
    }
  /** A service's entry in `endpoints()` changed, or went. */
  | { readonly type: 'endpoints'; readonly job: string }
  /** A batch job's failed instances were opened again, within the same execution. */
  | { readonly type: 'rerun-unfinished'; readonly job: string }
  | { readonly type: 'fleet'; readonly status: FleetStatus }
  /** An operator should hear of it. The message gives the cause and the remedy. */
  | { readonly type: 'warning'; readonly code: WarningCode; readonly message: string };
