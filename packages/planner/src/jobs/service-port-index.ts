import type { Job } from './job.js';

function servicePortsOf({ kind, versions }: Job): Set<number> {
  const ports = kind !== 'batch' ? [...versions.values()].flatMap((version) => version.ports) : [];
  return new Set(ports.flatMap(({ servicePort }) => servicePort ?? []));
}

/** By service port: the jobs that have it in any version that they keep. */
export class ServicePortIndex {
  readonly #byPort = new Map<number, readonly Job[]>();
  /** The oldest job comes first. */
  readonly byPort: ReadonlyMap<number, readonly Job[]> = this.#byPort;

  add(job: Job): void {
    for (const port of servicePortsOf(job))
      this.#byPort.set(
        port,
        [...(this.#byPort.get(port) ?? []), job].sort((a, b) => a.id - b.id),
      );
  }

  /** Call before the job's versions change. */
  delete(job: Job): void {
    for (const port of servicePortsOf(job)) {
      const others = this.#byPort.get(port)?.filter((other) => other !== job) ?? [];
      if (others.length > 0) this.#byPort.set(port, others);
      else this.#byPort.delete(port);
    }
  }
}
