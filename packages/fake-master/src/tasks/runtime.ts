// What runs tasks: a simulation, or real processes.
import type { v1 } from '@paceline/mesos/codec';
import type { Cancel } from '../clock.js';
import type { VolumeLink } from '../execute/volume-folders.js';
import type { CommandInfo, TaskInfo } from '../wire/messages.js';
import type { TaskSecrets } from './secrets.js';

export type Exit = { readonly code: number } | { readonly signal: NodeJS.Signals };

export interface Container {
  readonly frameworkId: string;
  readonly executorId: string;
  readonly agent: { readonly id: string; readonly hostname: string; readonly ip: string; readonly port: number };
}

export interface Launch extends Container {
  readonly role: string;
  readonly info: TaskInfo;
  /** The task's, or its custom executor's. */
  readonly command: CommandInfo | undefined;
  readonly secrets: TaskSecrets;
  /** The persistent volumes that its sandbox gets, where tasks really run. */
  readonly volumes?: readonly VolumeLink[] | undefined;
  /** For a member: those that its executor's sandbox gets. */
  readonly parentVolumes?: readonly VolumeLink[] | undefined;
}

export interface Probe {
  /** False for a general check. */
  readonly isHealthCheck: boolean;
  readonly command?: CommandInfo | null | undefined;
  readonly http?: v1.HealthCheck.HTTPCheckInfo.$Properties | null | undefined;
  readonly tcp?: { readonly port: number } | null | undefined;
  readonly timeoutMs: number;
}

export interface ProbeResult {
  readonly passed: boolean;
  /** The command's exit code or the HTTP status, if it got that far. */
  readonly code?: number | undefined;
  /** Set if the probe gave no result in time. */
  readonly isTimedOut?: boolean | undefined;
  /** Set if its command died of a signal, which makes Mesos' executors abort. */
  readonly isSignalled?: boolean | undefined;
}

export interface Process {
  signal(signal: 'SIGTERM' | 'SIGKILL'): void;
  probe(probe: Probe, done: (result: ProbeResult) => void): Cancel;
}

export interface Program {
  readonly startDelayMs: number;
  /** Why the container cannot be made. */
  readonly launchError?: string | undefined;
  /** Set for a custom executor that runs its tasks' checks. Mesos runs none for it. */
  readonly executorRunsChecks?: boolean | undefined;
  /** How long each update of a group's member takes to reach the agent. */
  readonly updateDelayMs?: number | undefined;
  /** Set if it ends as soon as it starts, in which case it need not be started. */
  readonly instantExit?: Exit | undefined;
  /** `onExit` is never called before this returns. Throws if the launch fails. */
  start(onExit: (exit: Exit) => void): Process;
}

/** A default executor's container, which holds those of its tasks. */
export interface ParentContainer {
  prepare(launch: Launch): Program;
  end(): void;
}

export interface Runtime {
  /** Simulated probes always give the same answer, and simulated custom executors run their tasks. */
  readonly isSimulated: boolean;
  hasUser(name: string): boolean;
  prepare(launch: Launch): Program;
  startParent(executor: Container): ParentContainer;
}
