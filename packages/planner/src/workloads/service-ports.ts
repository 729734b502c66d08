import type { JobSpec } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import { portsOf } from '../jobs/version.js';
import { Refusal } from '../records/refusal.js';
import type { VersionRecord } from '../records/stored.js';
import type { WorkloadNeeds } from './needs.js';

/** Ports are assigned from the top of Marathon's range, since people tend to name those at its bottom. */
const [LOWEST_ASSIGNED, HIGHEST_ASSIGNED] = [10_000, 20_000];

function servicePortsOf(spec: JobSpec): { named: number[]; autoNames: string[] } {
  const ports = spec.kind !== 'batch' ? portsOf(spec) : [];
  return {
    named: ports.flatMap(({ servicePort }) => (typeof servicePort === 'number' ? servicePort : [])),
    autoNames: ports.filter(({ servicePort }) => servicePort === 'auto').map(({ name }) => name),
  };
}

/** A service port belongs to one job, since a load balancer can send its traffic to only one. */
export class ServicePorts {
  /** Only a store from before service ports had one holder can have two jobs with the same one. */
  mayClash = false;
  readonly #needs: WorkloadNeeds;

  constructor(needs: WorkloadNeeds) {
    this.#needs = needs;
  }

  /** Call once the store is loaded. */
  lookForClashes(): void {
    this.mayClash = [...this.#needs.jobs.byServicePort].some(
      ([port, jobs]) => jobs.length > 1 && jobs.filter((job) => this.#holds(job, port)).length > 1,
    );
  }

  /** Where two jobs have one port, the older holds it. */
  holderOf(port: number): Job | undefined {
    return this.#needs.jobs.byServicePort.get(port)?.find((job) => this.#holds(job, port));
  }

  /** Numbers for the spec's `servicePort: auto`. A port keeps its number, even under a new name. */
  assign(spec: JobSpec): VersionRecord['assignedPorts'] {
    const { named, autoNames } = servicePortsOf(spec);
    if (autoNames.length === 0) return undefined;
    const { byName, byServicePort } = this.#needs.jobs;
    const job = byName.get(spec.name);
    const taken = new Set(named);
    const isFree = (port: number): boolean => !taken.has(port) && (this.holderOf(port) ?? job) === job;
    const assigned = new Map<string, number>();
    const give = (name: string | undefined, port: number): void => {
      if (name === undefined || !autoNames.includes(name) || assigned.has(name) || !isFree(port)) return;
      assigned.set(name, port);
      taken.add(port);
    };
    const lacking = (): string | undefined => autoNames.find((name) => !assigned.has(name));
    for (const { record } of [...(job?.versions.values() ?? [])].reverse())
      for (const [name, port] of record.assignedPorts ?? []) give(name, port);
    for (const [, port] of job?.target.record.assignedPorts ?? []) give(lacking(), port);
    // A port that another job may return to in a rollback is left to it.
    for (let port = HIGHEST_ASSIGNED; port >= LOWEST_ASSIGNED && assigned.size < autoNames.length; port--)
      if (!byServicePort.has(port)) give(lacking(), port);
    return [...assigned];
  }

  /** In words, the first of the spec's service ports that it cannot have. */
  findClash(spec: JobSpec): string | undefined {
    const { named, autoNames } = servicePortsOf(spec);
    if ((this.assign(spec)?.length ?? 0) < autoNames.length)
      return `Every service port from ${LOWEST_ASSIGNED} to ${HIGHEST_ASSIGNED} is taken. Name a servicePort outside them.`;
    for (const port of named) {
      const holder = this.holderOf(port)?.name ?? spec.name;
      if (holder === spec.name) continue;
      return `The servicePort ${port} belongs to the job ${holder}. Choose another, or take it from ${holder} first.`;
    }
    return undefined;
  }

  check(spec: JobSpec): void {
    const clash = this.findClash(spec);
    if (clash !== undefined) throw new Refusal('service-port-taken', clash);
  }

  /** By its version, by older ones that instances still have, or by the one that a failed update returns to. */
  #holds(job: Job, port: number): boolean {
    if (job.record.goal === 'delete') return false;
    const { versions, target, heldBackVersions } = job;
    const fallback = versions.get(job.unfinishedUpdate?.fromVersion ?? 0);
    const inUse = [...this.#needs.tasks.of(job).countsByVersion.keys()];
    const older = inUse.filter((version) => version !== target && !version.hasTasksOf(target));
    const ports = [target, fallback, ...heldBackVersions, ...older].flatMap((version) => version?.ports ?? []);
    return ports.some(({ servicePort }) => servicePort === port);
  }
}
