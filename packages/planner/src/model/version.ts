import { createHash } from 'node:crypto';
import { toMilli } from '@paceline/core';
import { overriddenInstances, policyOf, taskSpecOf, type JobPolicy, type JobSpec } from '@paceline/jobspec';
import { needOf, type Need, type TaskSpec } from '@paceline/taskbuilder';
import type { VersionRecord } from '../records.js';

export interface Usage {
  cpusMilli: number;
  memMilli: number;
  gpusMilli: number;
}

export const noUsage = (): Usage => ({ cpusMilli: 0, memMilli: 0, gpusMilli: 0 });

export function addUsage(total: Usage, usage: Readonly<Usage>, times: number): void {
  total.cpusMilli += usage.cpusMilli * times;
  total.memMilli += usage.memMilli * times;
  total.gpusMilli += usage.gpusMilli * times;
}

/** What the tasks of some instances look like. */
export interface Template {
  readonly job: string;
  readonly spec: TaskSpec;
  readonly hash: string;
  /** A running task need not be replaced while its instance's template keeps this key. */
  readonly key: string;
  readonly need: Need;
  readonly usage: Readonly<Usage>;
}

/** One version of a job, with what is derived from its spec. */
export class Version {
  readonly record: VersionRecord;
  readonly policy: JobPolicy;
  readonly overridden: ReadonlySet<number>;
  /** Tasks in memory that were launched from it. It is not pruned while there are any. */
  taskCount = 0;
  readonly #overrides = new Map<number, Template>();
  #common: Template | undefined;

  constructor(record: VersionRecord) {
    this.record = record;
    this.policy = policyOf(record.spec);
    this.overridden = new Set(overriddenInstances(record.spec));
  }

  get spec(): JobSpec {
    return this.record.spec;
  }

  /** Of every instance without an override. */
  get common(): Template {
    return (this.#common ??= this.#compile(undefined));
  }

  templateFor(instance: number): Template {
    if (this.overridden.size === 0 || !this.overridden.has(instance)) return this.common;
    const template = this.#overrides.get(instance) ?? this.#compile(instance);
    this.#overrides.set(instance, template);
    return template;
  }

  /** Whether the two give every instance the same task. */
  runsLike(other: Version): boolean {
    const differs = (instance: number): boolean => this.templateFor(instance).key !== other.templateFor(instance).key;
    return this.common.key === other.common.key && ![...this.overridden, ...other.overridden].some(differs);
  }

  #compile(instance: number | undefined): Template {
    const job = this.spec.name;
    const spec = taskSpecOf(this.spec, instance);
    const hash = createHash('sha256')
      .update(JSON.stringify([job, spec]))
      .digest('base64');
    const { constraints, role } = this.policy;
    const { cpus = 0, mem = 0, gpus = 0 } = spec.resources;
    return {
      job,
      spec,
      hash,
      key: JSON.stringify([hash, this.record.generation, role, constraints.map(({ text }) => text)]),
      need: needOf(spec),
      usage: { cpusMilli: toMilli(cpus), memMilli: toMilli(mem), gpusMilli: toMilli(gpus) },
    };
  }
}
