import { countInRanges, rangesContain } from '@paceline/core';
import type { JobPolicy, JobSpec } from '@paceline/jobspec';
import type { PoolTree } from '../pools/pool-tree.js';
import type { Pool } from '../pools/pool.js';
import { required } from '../records/assert.js';
import type { CanaryRecord, FailedExecutionRecord, JobRecord, RolloutRecord } from '../records/stored.js';
import { Progress } from './progress.js';
import { Roster } from './roster.js';
import type { Template } from './template.js';
import type { Version } from './version.js';

const NO_VERSIONS: readonly Version[] = [];

/** What a user has asked for, and how far a batch job has come. Its tasks are in the task table. */
export class Job {
  record: JobRecord;
  readonly versions: Map<number, Version>;
  /** Its newest version. An instance may still be held back at an earlier one: ask `versionFor`. */
  target: Version;
  /** That of its newest version, for the tasks of every version. */
  pool: Pool;
  progress: Progress;
  /** Oldest first. */
  failedExecutions: readonly FailedExecutionRecord[];
  /** Of its instances as they are numbered now. */
  readonly outcomes = { succeeded: 0, failed: 0 };
  readonly kind: JobSpec['kind'];
  /** Its tasks are kept running, have endpoints and are rolled out. A daemon is a service too. */
  readonly isService: boolean;
  /** Only a daemon has one. Each of its instances runs on its own agent, and nowhere else. */
  readonly roster: Roster | undefined;
  /** A change has yet to reach some of its instances. Until it has, none is placed and no rollout is judged. */
  isSweeping = false;

  constructor(
    record: JobRecord,
    versions: readonly Version[],
    pools: PoolTree,
    progress = new Progress(),
    failedExecutions: readonly FailedExecutionRecord[] = [],
  ) {
    this.record = record;
    this.versions = new Map(versions.map((version) => [version.record.version, version]));
    this.target = this.#numbered(record.version);
    this.pool = pools.named(this.policy.pool);
    this.progress = progress;
    this.failedExecutions = failedExecutions;
    this.kind = this.target.spec.kind;
    this.isService = this.kind !== 'batch';
    this.roster = this.kind === 'daemon' ? new Roster() : undefined;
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

  /** How many instances it has. A daemon's spec does not tell, since they come and go with the agents. */
  get instanceCount(): number {
    return this.roster ? countInRanges(this.record.instanceNumbers) : this.spec.instances;
  }

  get policy(): JobPolicy {
    return this.target.policy;
  }

  get etag(): string {
    const { id, version, execution, goal } = this.record;
    return `${id.toString(36)}-${version}-${execution}-${goal}`;
  }

  /** It has a schedule, and so runs children and no tasks. */
  get isTemplate(): boolean {
    return this.policy.schedule !== undefined;
  }

  /** A template that nobody has suspended. */
  get isFiring(): boolean {
    return this.isTemplate && this.record.goal === 'run' && this.spec.instances > 0;
  }

  /** Whether its instances, or those that an update has yet to move, stay with persistent volumes. */
  get hasVolumes(): boolean {
    const has = ({ policy }: Version): boolean => policy.persistentVolumes !== undefined;
    return has(this.target) || this.heldBackVersions.some(has);
  }

  get isFinished(): boolean {
    return this.record.finishedAtMs !== undefined;
  }

  /** An update that is rolling, or has failed. */
  get unfinishedUpdate(): RolloutRecord | undefined {
    const { rollout } = this.record;
    return rollout?.kind === 'update' && rollout.state !== 'done' ? rollout : undefined;
  }

  get isUpdating(): boolean {
    return this.unfinishedUpdate?.state === 'rolling';
  }

  /** Of an update that has not been promoted. */
  get canary(): CanaryRecord | undefined {
    return this.record.rollout?.canary;
  }

  get awaitsPromotion(): boolean {
    return this.isUpdating && this.canary?.phase === 'waiting';
  }

  get isRollingBack(): boolean {
    const { rollout } = this.record;
    return rollout?.kind === 'rollback' && rollout.state === 'rolling';
  }

  /** Whether the instance needs another task than one of this version to be at the target. */
  isOld(version: number, instance: number): boolean {
    const { target, record } = this;
    if (version === record.version) return false;
    const own = this.versions.get(version);
    if (own?.keyFor(instance) !== target.keyFor(instance)) return true;
    if (own.constraintsKey === target.constraintsKey) return false;
    return !record.misplaced || rangesContain(record.misplaced, instance);
  }

  /** The instance's own version, which its next task has. Only a rollout changes it. */
  versionFor(instance: number): Version {
    const held = this.record.heldBack?.find(
      ({ version, instances }) => rangesContain(instances, instance) && this.isOld(version, instance),
    );
    return held ? this.#numbered(held.version) : this.target;
  }

  isHeldBack(instance: number): boolean {
    return this.versionFor(instance) !== this.target && this.wants(instance);
  }

  /** Whether the rollout leaves the instance at its own version for now. */
  staysPut(instance: number): boolean {
    const { rollout, awaiting, restartsBelowRun } = this.record;
    if (rollout?.canary && !rangesContain(rollout.canary.instances, instance)) return true;
    return rollout?.state === 'failed' || awaiting?.what === 'update' || restartsBelowRun?.[instance] !== undefined;
  }

  /** Whether a task of this version is left over from an earlier rollout, such as a canary that is one no more. */
  isLeftOver(version: number, instance: number): boolean {
    const key = this.canary && this.versions.get(version)?.keyFor(instance);
    return key !== undefined && key !== this.versionFor(instance).keyFor(instance);
  }

  /** Whether the instance is held back only until its turn in the update is over. */
  isDueToMove(instance: number): boolean {
    return this.isHeldBack(instance) && !this.staysPut(instance);
  }

  /** For a task of the instance's own version. */
  templateFor(instance: number): Template {
    const own = this.versionFor(instance);
    return own === this.target ? own.templateFor(instance) : own.heldBackTemplateFor(instance);
  }

  /** The earlier versions that some instances may keep, since an update has yet to move them. */
  get heldBackVersions(): readonly Version[] {
    return this.record.heldBack?.map(({ version }) => this.#numbered(version)) ?? NO_VERSIONS;
  }

  /** The version that a task of this template is launched as. */
  versionOf({ heldBackVersion }: Template): Version {
    // A pending group that a change has emptied can outlive its version until the sweep ends.
    return (heldBackVersion !== undefined && this.versions.get(heldBackVersion)) || this.target;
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
