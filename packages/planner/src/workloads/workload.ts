// A workload says what should exist, apart from where it goes. It changes nothing, so `plan` runs it too.
import type { Controls } from '../controls/controls.js';
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { StopCause } from '../records/stored.js';
import type { Instance } from '../tasks/instance.js';
import type { Task } from '../tasks/task.js';

export interface Situation {
  /** The instance's job, or a draft of it. */
  readonly job: Job;
  readonly instance: Pick<Instance, 'number' | 'tasks'>;
  /** The job's limits let the instance have a new task beside an outdated one. */
  readonly wantsSurge?: boolean;
  /** The instance was scaled away, and too few of those that stay are available to do without it. */
  readonly mayStandIn?: boolean;
  readonly controls: Pick<Controls, 'mayKill' | 'isFleetStopping'>;
  /** The end of the instance's back-off. */
  readonly notBeforeMs: number;
  readonly nowMs: number;
}

export interface Stop {
  readonly kind: 'stop';
  readonly task: Task;
  readonly cause: StopCause;
}

export type Intent =
  | Stop
  /** The instance should wait for a task. */
  | { readonly kind: 'start'; readonly template: Template }
  /** The task should make way for another, as soon as the job's limits allow. */
  | { readonly kind: 'replace'; readonly task: Task }
  /** The instance should have a new task beside its outdated one. */
  | { readonly kind: 'surge' }
  /** The instance should be held back no longer, since its task of the new version is available. */
  | { readonly kind: 'move' };

export interface Ending extends Pick<Situation, 'job' | 'instance'> {
  /** It has ended, or has been given up. */
  readonly task: Task;
  /** False if it is nobody's fault, as when we stopped it. */
  readonly isFailure: boolean;
  /** An operator gave it up. */
  readonly isForced: boolean;
  /** The failure is put down to its agent. */
  readonly isAgentsFault: boolean;
  /** Of the instance, before this one. */
  readonly failuresInARow: number;
}

/** What the end of a task means for its instance. From `noted` on, it is the job's last failure. */
export type Verdict =
  'nothing' | 'succeeded' | 'noted' | 'backs-off' | 'counts-against-rollout' | 'spends-retry' | 'failed';

export interface Workload {
  /** Asked again after its intents have been carried out, it gives no new ones. */
  reconcile(situation: Situation): readonly Intent[];
  onEnd(ending: Ending): Verdict;
}
