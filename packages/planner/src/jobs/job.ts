import { rangesContain } from '@paceline/core';
import type { JobPolicy, JobSpec } from '@paceline/jobspec';
import { required } from '../records/assert.js';
import type { JobRecord } from '../records/stored.js';
import { Progress } from './progress.js';
import type { Template } from './template.js';
import type { Version } from './version.js';

const NO_VERSIONS: readonly Version[] = [];

/** What a user has asked for, and how far a batch job has come. Its tasks are in the task table. */
export class Job {
  record: JobRecord;
  readonly versions: Map<number, Version>;
  /** The version that its instances should run. */
  target: Version;
  progress: Progress;
  /** Of its instances as they are numbered now. */
  readonly outcomes = { succeeded: 0, failed: 0 };
  readonly kind: JobSpec['kind'];
  /** A change has yet to reach some of its instances. Until it has, none is placed and no rollout is judged. */
  isSweeping = false;

  constructor(record: JobRecord, versions: readonly Version[], progress = new Progress()) {
    this.record = record;
    this.versions = new Map(versions.map((version) => [version.record.version, version]));
    this.target = this.#numbered(record.version);
    this.progress = progress;
    this.kind = this.target.spec.kind;
  }

  get id(): number {
    return this.record.id;
  }

  get name(): string {
    return this.record.name;
  }

  get spec(): JobSpec {
    return this.target.spec;
  }

  get policy(): JobPolicy {
    return this.target.policy;
  }

  get etag(): string {
    const { id, version, execution, goal } = this.record;
    return `${id.toString(36)}-${version}-${execution}-${goal}`;
  }

  get isFinished(): boolean {
    return this.record.finishedAtMs !== undefined;
  }

  /** The earlier versions that some instances may keep, since an update has yet to move them. */
  get heldBackVersions(): readonly Version[] {
    return this.record.heldBack?.map(({ version }) => this.#numbered(version)) ?? NO_VERSIONS;
  }

  /** The version that a task of this template is launched as. */
  versionOf({ heldBackVersion }: Template): Version {
    return heldBackVersion === undefined ? this.target : this.#numbered(heldBackVersion);
  }

  /** Whether the number is one of the job's instances and still has work to do. */
  isOpen(instance: number): boolean {
    return rangesContain(this.record.instanceNumbers, instance) && this.progress.outcomeOf(instance) === undefined;
  }

  /** Whether the instance should have a task. */
  wants(instance: number): boolean {
    return this.record.goal === 'run' && this.isOpen(instance);
  }

  #numbered(version: number): Version {
    return required(this.versions.get(version), `version ${version} of job ${this.name}`);
  }
}
