import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { toMilli } from '@paceline/core';
import {
  overriddenInstances,
  policyOf,
  redactJob,
  taskSpecOf,
  type JobPolicy,
  type JobPort,
  type JobSpec,
} from '@paceline/jobspec';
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
  /** The directories of its host that the task may write. */
  readonly writtenPaths: readonly string[];
  /** The task is a surge that must not share a host with what it replaces. */
  readonly surgesApart: boolean;
}

/** The job's ports, and any further ones of its overrides. */
export function portsOf({ ports = [], overrides = {} }: JobSpec): JobPort[] {
  const byName = new Map<string, JobPort>();
  for (const port of [...ports, ...Object.values(overrides).flatMap((override) => override.ports ?? [])]) {
    if (!byName.has(port.name)) byName.set(port.name, port);
  }
  return [...byName.values()];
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

/** One version of a job, with what is derived from its spec. */
export class Version {
  readonly record: VersionRecord;
  readonly policy: JobPolicy;
  readonly overridden: ReadonlySet<number>;
  readonly ports: readonly JobPort[];
  /** Tasks in memory that were launched from it. It is not pruned while there are any. */
  taskCount = 0;
  readonly #overrides = new Map<number, Template>();
  readonly #surges = new Map<Template, Template>();
  #common: Template | undefined;
  #redacted: Version | undefined;

  constructor(record: VersionRecord) {
    this.record = record;
    this.policy = policyOf(record.spec);
    this.overridden = new Set(overriddenInstances(record.spec));
    this.ports = portsOf(record.spec);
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

  /** As a caller who may see no secrets knows it. */
  get redacted(): Version {
    return (this.#redacted ??= new Version({ ...this.record, spec: redactJob(this.spec) }));
  }

  /** The same task as a template of its own, so that it waits apart from work that may go anywhere. */
  surgingApart(template: Template): Template {
    const surge = this.#surges.get(template) ?? { ...template, surgesApart: true };
    this.#surges.set(template, surge);
    return surge;
  }

  /** Of the instances that both have, how many run something else. Where they run does not count. */
  countChangedTasks(other: Version): number {
    const count = Math.min(this.spec.instances, other.spec.instances);
    const special = [...new Set([...this.overridden, ...other.overridden])].filter((instance) => instance < count);
    const changed = special.filter((instance) => this.templateFor(instance).hash !== other.templateFor(instance).hash);
    return changed.length + (this.common.hash === other.common.hash ? 0 : count - special.length);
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
      writtenPaths: writtenPathsOf(spec),
      surgesApart: false,
    };
  }
}
