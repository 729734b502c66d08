import { hash } from 'node:crypto';
import {
  overriddenInstances,
  policyOf,
  redactJob,
  restartKeyOf,
  taskDigests,
  type JobPolicy,
  type JobPort,
  type JobSpec,
} from '@paceline/jobspec';
import type { VersionRecord } from '../records/stored.js';
import { Template } from './template.js';

/** The job's ports, and any further ones of its sidecars and overrides. */
export function portsOf(spec: JobSpec): JobPort[] {
  const byName = new Map<string, JobPort>();
  const tasks = [spec, ...Object.values(spec.overrides ?? {})].flatMap((task) => [task, ...(task.sidecars ?? [])]);
  for (const port of tasks.flatMap(({ ports }) => ports ?? [])) {
    if (!byName.has(port.name)) byName.set(port.name, port);
  }
  return [...byName.values()];
}

/** A port whose `servicePort` is a number, if it has one. */
export type PublishedPort = Omit<JobPort, 'servicePort'> & { readonly servicePort: number | undefined };

/** How a job shares the cluster with others. Changing these runs nothing again. */
const SHARING_KEYS = ['pool', 'preemptible', 'disruption', 'maxRunning', 'after'] as const;

function inKeyOrder(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** One version of a job, with what is derived from its spec. */
export class Version {
  readonly record: VersionRecord;
  readonly policy: JobPolicy;
  readonly overridden: ReadonlySet<number>;
  readonly highestOverridden: number;
  readonly ports: readonly PublishedPort[];
  /** It is no part of a task's key, since a task that meets other constraints too can stay. */
  readonly constraintsKey: string;
  readonly #overrides = new Map<number, Template>();
  /** What else makes a running task outdated. */
  readonly #keySuffix: string;
  #digests: ReturnType<typeof taskDigests> | undefined;
  #specDigest: string | undefined;
  #common: Template | undefined;
  #redacted: Version | undefined;

  constructor(record: VersionRecord) {
    this.record = record;
    this.policy = policyOf(record.spec);
    this.overridden = new Set(overriddenInstances(record.spec));
    this.highestOverridden = Math.max(-1, ...this.overridden);
    this.ports = portsOf(record.spec).map(({ servicePort, ...port }) => ({
      ...port,
      servicePort:
        servicePort === 'auto' ? record.assignedPorts?.find(([name]) => name === port.name)?.[1] : servicePort,
    }));
    this.constraintsKey = JSON.stringify(record.spec.constraints ?? []);
    this.#keySuffix = ` ${record.generation} ${restartKeyOf(record.spec)}`;
  }

  get spec(): JobSpec {
    return this.record.spec;
  }

  /** Equal for two specs that differ at most in their count. It goes by JSON, as a stored spec has no undefined field. */
  get specDigest(): string {
    return (this.#specDigest ??= hash('sha256', JSON.stringify({ ...this.spec, instances: 0 }, inKeyOrder)));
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

  heldBackTemplateFor(instance: number): Template {
    return this.templateFor(instance).asHeldBack(this.record.version);
  }

  /** This and `keyFor` cost less than making the instance's template. */
  hashFor(instance: number | undefined): string {
    return (this.#digests ??= taskDigests(this.spec))(instance);
  }

  keyFor(instance: number): string {
    if (this.overridden.size === 0 || !this.overridden.has(instance)) return this.common.key;
    return this.#overrides.get(instance)?.key ?? this.hashFor(instance) + this.#keySuffix;
  }

  /** As a caller who may see no secrets knows it. */
  get redacted(): Version {
    return (this.#redacted ??= new Version({ ...this.record, spec: redactJob(this.spec) }));
  }

  /** Of the other's instances that stay, or of all if none does, how many run something else. Where does not count. */
  countChangedTasks(other: Version): number {
    // A daemon's spec has no count, and all its instances run one task.
    const count = this.spec.kind === 'daemon' ? 1 : Math.min(this.spec.instances || Infinity, other.spec.instances);
    const special = [...new Set([...this.overridden, ...other.overridden])].filter((instance) => instance < count);
    const changed = special.filter((instance) => this.hashFor(instance) !== other.hashFor(instance));
    return changed.length + (this.common.hash === other.common.hash ? 0 : count - special.length);
  }

  /** Whether it differs from the other in how it shares the cluster, and otherwise at most in its count. */
  onlyChangesSharing(other: Version): boolean {
    if (this.specDigest === other.specDigest) return false;
    const sharing = Object.fromEntries(SHARING_KEYS.map((key) => [key, other.spec[key]]));
    return new Version({ ...this.record, spec: { ...this.spec, ...sharing } }).specDigest === other.specDigest;
  }

  /** Whether the two give every instance the same task, under the same constraints. */
  runsLike(other: Version): boolean {
    return this.constraintsKey === other.constraintsKey && this.hasTasksOf(other);
  }

  hasTasksOf(other: Version): boolean {
    const differs = (instance: number): boolean => this.hashFor(instance) !== other.hashFor(instance);
    return this.common.key === other.common.key && ![...this.overridden, ...other.overridden].some(differs);
  }

  #compile(instance: number | undefined): Template {
    return new Template(this.record, instance, () => this.hashFor(instance), this.#keySuffix);
  }
}
