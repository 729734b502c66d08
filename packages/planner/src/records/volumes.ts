import type { DiskType } from '@paceline/jobspec';

/** Scalars by name, in thousandths. None is 0. */
export type Amounts = Readonly<Record<string, number>>;

/**
 * One persistent volume. It is stored before anything is reserved, and outlives its job.
 *
 *     creating ─▶ created ─▶ launched ─▶ used ──`volume destroy`──▶ asked ─▶ sent ─▶ gone
 *         └──────────┴─▶ given up for another agent
 */
export interface VolumeRecord {
  /** Mesos' persistence id. */
  readonly id: string;
  /** An orphan has none. It is stored only if it is being destroyed, was found after a restore, or `isForgotten`. */
  readonly pool?: string | undefined;
  readonly job: string;
  readonly instance: number;
  readonly name: string;
  readonly diskType: DiskType;
  /** What the job asked for, and what the volume has, which is more on a mount disk. */
  readonly askedMiB: number;
  readonly sizeMiB: number;
  readonly role: string;
  /** The one in its labels. */
  readonly frameworkId: string;
  readonly agentId: string;
  readonly hostname: string;
  readonly createdAtMs?: number | undefined;
  /** `launched` is stored no later than its first task, and `used` once a task is known to have reached the agent. */
  readonly phase: 'creating' | 'created' | 'launched' | 'used';
  /** The most that may be reserved under its label for tasks. It rises before a RESERVE, and falls once Mesos shows less. */
  readonly reservedMilli: Amounts;
  /** It was forgotten during a hold, or has an earlier framework's id. Its labels alone would not tell what it is. */
  readonly isForgotten?: true | undefined;
  readonly destroy?: 'asked' | 'sent' | undefined;
}
