import { posix } from 'node:path';
import { toMilli } from '@paceline/core';
import { taskOutlineOf, taskSpecOf, zonedTimeText, type VolumeSpec } from '@paceline/jobspec';
import {
  asOneTask,
  DEFAULT_KILL_GRACE_PERIOD_MS,
  membersOf,
  needOf,
  type BuildBatch,
  type Need,
  type TaskSpec,
} from '@paceline/taskbuilder';
import type { Usage } from '../cluster/usage.js';
import type { VersionRecord } from '../records/stored.js';
import { volumesOf, withRootDisk } from './volume-specs.js';

/** Covers the time from a task's launch to the news that it runs, and that which a KILL takes. */
const TIME_LIMIT_SLACK_MS = 10_000;

type Source = Pick<VersionRecord, 'spec' | 'createdAtMs' | 'scheduledAtMs'>;

/** What makes pending instances wait apart from others that have the same task. */
interface Variant {
  readonly surgesApart?: boolean;
  readonly heldBackVersion?: number | undefined;
}

/** What the tasks of some instances look like. */
export class Template {
  /** The task without its variables and labels, which are costly to merge and matter only to the builder. It takes in any sidecars. */
  readonly outline: TaskSpec;
  /** The outlines of the main task and of each sidecar. */
  readonly members: readonly TaskSpec[];
  readonly sidecarNames: readonly string[];
  /** With the root disk of its volumes. */
  readonly need: Need;
  /** Without that. */
  readonly taskNeed: Need;
  readonly volumes: readonly VolumeSpec[];
  /** Of its own version, which need not be the job's. */
  readonly role: string | undefined;
  readonly usage: Readonly<Usage>;
  /** The directories of its host that the task may write. */
  readonly writtenPaths: readonly string[];
  /** The task is a surge that must not share a host with what it replaces. */
  readonly surgesApart: boolean;
  /** The task is of this earlier version, for an instance that an update has yet to move. */
  readonly heldBackVersion: number | undefined;
  /** Names its pending group, which outlives a change of version. */
  readonly groupKey: string;
  readonly surgeGroupKey: string;
  /** A task of it has been seen running in this term. */
  hasStarted = false;
  readonly #source: Source;
  readonly #instance: number | undefined;
  readonly #hashOf: () => string;
  readonly #keySuffix: string;
  #hash: string | undefined;
  #key: string | undefined;
  #request: BuildBatch['specs'][number] | undefined;
  #surge: Template | undefined;
  #heldBack: Template | undefined;

  constructor(
    source: Source,
    instance: number | undefined,
    hashOf: () => string,
    keySuffix: string,
    { surgesApart = false, heldBackVersion }: Variant = {},
  ) {
    const job = source.spec;
    this.#source = source;
    this.#instance = instance;
    const main = taskOutlineOf(job, instance);
    this.members = main.sidecars ? membersOf(main) : [main];
    this.sidecarNames = main.sidecars?.map(({ name }) => name) ?? [];
    const healthCheck = this.members.find((member) => member.healthCheck)?.healthCheck;
    this.outline = main.sidecars ? { ...asOneTask(main), healthCheck } : main;
    this.#hashOf = hashOf;
    this.#keySuffix = keySuffix;
    this.taskNeed = needOf(this.outline);
    this.volumes = volumesOf(job);
    this.need = withRootDisk(this.taskNeed, this.volumes);
    this.role = job.role;
    const { cpus = 0, mem = 0, gpus = 0 } = this.outline.resources;
    this.usage = { cpusMilli: toMilli(cpus), memMilli: toMilli(mem), gpusMilli: toMilli(gpus) };
    this.writtenPaths = this.members.flatMap(writtenPathsOf);
    this.surgesApart = surgesApart;
    this.heldBackVersion = heldBackVersion;
    const groupKey = `${instance ?? 'common'}${heldBackVersion === undefined ? '' : ` of ${heldBackVersion}`}`;
    this.surgeGroupKey = `${groupKey} surge`;
    this.groupKey = surgesApart ? this.surgeGroupKey : groupKey;
  }

  /** Equal for equal tasks. It costs more than placing a small job, and a job that is never changed does not need it. */
  get hash(): string {
    return (this.#hash ??= this.#hashOf());
  }

  /** A running task need not be replaced while its instance's template keeps this key. */
  get key(): string {
    return (this.#key ??= this.hash + this.#keySuffix);
  }

  /** For the builder, which notices when a job's common task has changed. */
  get request(): BuildBatch['specs'][number] {
    const { spec, createdAtMs, scheduledAtMs = createdAtMs } = this.#source;
    const { name } = spec;
    return (this.#request ??= {
      hash: this.#instance === undefined ? name : `${name} ${this.hash}`,
      job: name,
      spec: JSON.stringify(withBackstop(taskSpecOf(spec, this.#instance, zonedTimeText('UTC', scheduledAtMs)))),
    });
  }

  /** The same task as a template of its own, so that it waits apart from work that may go anywhere. */
  asSurge(): Template {
    return (this.#surge ??= this.#with({ surgesApart: true, heldBackVersion: this.heldBackVersion }));
  }

  /** The same task for instances that are held back at its version, so that they wait apart from the others. */
  asHeldBack(heldBackVersion: number): Template {
    return (this.#heldBack ??= this.#with({ heldBackVersion }));
  }

  #with(variant: Variant): Template {
    return new Template(this.#source, this.#instance, this.#hashOf, this.#keySuffix, variant);
  }
}

/** Mesos keeps a time limit with SIGKILL, so it gets one that falls after the scheduler's kill has had its grace period. */
function withBackstop(spec: TaskSpec): TaskSpec {
  if (spec.timeLimitMs === undefined) return spec;
  const graceMs = spec.killGracePeriodMs === 'none' ? 0 : spec.killGracePeriodMs || DEFAULT_KILL_GRACE_PERIOD_MS;
  return { ...spec, timeLimitMs: spec.timeLimitMs + graceMs + TIME_LIMIT_SLACK_MS };
}

/** A relative `hostPath` lies in the task's own sandbox. Docker's options can mount directories too. */
function writtenPathsOf({ container }: TaskSpec): string[] {
  const volumes = (container?.volumes ?? []).filter(({ mode, hostPath }) => mode !== 'ro' && hostPath.startsWith('/'));
  const mounts = (container?.parameters ?? []).filter(({ key, value }) => {
    return (key === 'volume' || key === 'mount') && !/[:,](ro|readonly)(=true|=1)?(,|$)/.test(value);
  });
  return [
    ...volumes.map(({ hostPath }) => posix.resolve(hostPath)),
    ...mounts.map(({ value }) => /\b(?:source|src)=([^,]*)/.exec(value)?.[1] ?? value.replace(/:.*/, '')),
  ];
}
