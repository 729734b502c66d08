import type { JobSpec } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import { portsOf } from '../jobs/version.js';
import { Refusal } from '../records/refusal.js';
import type { WorkloadNeeds } from './needs.js';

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
    const ports = this.#claims().map(([port]) => port);
    this.mayClash = new Set(ports).size < ports.length;
  }

  /** Where two jobs have one port, the older holds it. */
  holders(): Map<number, Job> {
    return new Map(this.#claims().sort(([, a], [, b]) => b.id - a.id));
  }

  /** In words, the first of the spec's service ports that another job holds. */
  findClash(spec: JobSpec): string | undefined {
    const wanted = spec.kind === 'service' ? portsOf(spec).flatMap(({ servicePort }) => servicePort ?? []) : [];
    if (wanted.length === 0) return undefined;
    const holders = this.holders();
    for (const port of wanted) {
      const holder = holders.get(port)?.name ?? spec.name;
      if (holder === spec.name) continue;
      return `The servicePort ${port} belongs to the job ${holder}. Choose another, or take it from ${holder} first.`;
    }
    return undefined;
  }

  check(spec: JobSpec): void {
    const clash = this.findClash(spec);
    if (clash !== undefined) throw new Refusal('service-port-taken', clash);
  }

  #claims(): [port: number, job: Job][] {
    const services = [...this.#needs.jobs.byId.values()].filter(
      ({ kind, record }) => kind === 'service' && record.goal !== 'delete',
    );
    return services.flatMap((job) => [...this.#portsOf(job)].map((port): [number, Job] => [port, job]));
  }

  /** Those of its version, of older ones that still have tasks, and of the one that a failed update returns to. */
  #portsOf(job: Job): Set<number> {
    const { versions, target } = job;
    const { rollout } = job.record;
    const fallback =
      rollout?.kind === 'update' && rollout.state !== 'done' ? versions.get(rollout.fromVersion) : undefined;
    const inUse = [...this.#needs.tasks.of(job).countsByVersion.keys()];
    const older = inUse.filter((version) => version !== target && !version.runsLike(target));
    const ports = [target, fallback, ...older].flatMap((version) => version?.ports ?? []);
    return new Set(ports.flatMap(({ servicePort }) => servicePort ?? []));
  }
}
