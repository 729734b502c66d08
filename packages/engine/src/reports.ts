// How the engine tells the app what it is doing.
import type { SchedulerEvent, UpdateBatch } from '@paceline/mesos/codec';
import type { Step } from '@paceline/planner';
import type { Timing } from './metrics.js';

export interface EngineStatus {
  /** `loading` lies between winning the lease and having read the store. */
  readonly role: 'standby' | 'loading' | 'leader' | 'stopped';
  /** On a standby, where the leader's API is. */
  readonly leaderUrl: string | undefined;
  readonly subscribed: boolean;
  /** Why the scheduler is not ready. Undefined when it leads, is subscribed, and its store works. */
  readonly problem: string | undefined;
}

/** A step whose writes are durable. */
export type CommittedStep = Omit<Step, 'calls'>;

export type Lifecycle =
  | { readonly type: 'leading' }
  | { readonly type: 'standby'; readonly leaderUrl: string | undefined }
  | { readonly type: 'term-ended'; readonly cause: string }
  | { readonly type: 'subscribed' | 'resubscribed'; readonly frameworkId: string }
  | { readonly type: 'disconnected'; readonly cause: string }
  | { readonly type: 'store-recovered' }
  /** Something failed and will be tried again. */
  | {
      readonly type: 'trouble';
      readonly with: 'subscribe' | 'agents' | 'frameworks' | 'tasks' | 'store' | 'builder' | 'call';
      readonly cause: string;
    };

export interface Observer {
  onLifecycle?(event: Lifecycle): void;
  /** This and `onUpdates` get the stream as it arrives, before it is durable. */
  onMasterEvent?(event: SchedulerEvent): void;
  onUpdates?(updates: UpdateBatch): void;
  onCommitted?(step: CommittedStep): void;
  onTiming?(what: Timing, elapsedMs: number): void;
}

/** A request that this scheduler cannot serve now. After `store-unavailable` a change may still take effect. */
export class Unavailable extends Error {
  override readonly name = 'Unavailable';
  readonly code: 'not-leader' | 'store-unavailable';

  constructor(code: Unavailable['code'], message: string) {
    super(message);
    this.code = code;
  }
}

export function notLeader(): Unavailable {
  return new Unavailable('not-leader', 'This scheduler does not lead now. Repeat the request in a moment.');
}

/** Why the engine stopped for good. The message gives the cause and the remedy. */
export class FatalError extends Error {
  override readonly name = 'FatalError';
  readonly code:
    'framework-exists' | 'framework-removed' | 'framework-id-missing' | 'rival-scheduler' | 'subscription-refused';

  constructor(code: FatalError['code'], message: string) {
    super(message);
    this.code = code;
  }
}
