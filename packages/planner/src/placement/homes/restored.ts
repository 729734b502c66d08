// A restored store lacks the volumes that were made after its backup, and does not know which of the others hold data.
import type { Job } from '../../jobs/job.js';
import type { Volume } from '../../volumes/home.js';
import { newestFirst } from '../../volumes/ids.js';
import type { HomeNeeds } from './needs.js';

/** Keeps instances from starting on empty volumes after a restore. */
export class Restored {
  readonly #around: HomeNeeds;

  constructor(around: HomeNeeds) {
    this.#around = around;
  }

  /** Call while the store is held. The orphans get records without a pool, so that they outlast the hold. */
  takeStock(): void {
    const { volumes } = this.#around;
    for (const orphan of volumes.orphans.values()) volumes.add(orphan);
    for (const volume of volumes.byId.values())
      if (volume.record.phase === 'created' || volume.record.phase === 'launched')
        volumes.save(volume, { phase: 'used' });
  }

  /** Gives each instance that should run the orphans that were made for it. */
  giveBackTo(job: Job): void {
    const { controls, volumes } = this.#around;
    if (controls.isHeld) return;
    for (const home of [...volumes.orphanHomesOf(job.name).values()]) {
      if (!job.wants(home.instance)) continue;
      for (const template of [job.target.templateFor(home.instance), job.templateFor(home.instance)]) {
        for (const spec of template.volumes) {
          const found = home.orphansFor(spec.name, job.pool.name, template.role);
          if (found.length === 0) continue;
          const recorded = volumes.homesOf(job).get(home.instance)?.keptOf([spec]) ?? [];
          this.#keepNewest([...found, ...recorded], job.pool.name, spec.size);
        }
      }
    }
  }

  /** An instance gets a second volume of one name only after it has left the first. */
  #keepNewest(all: readonly Volume[], pool: string, askedMiB: number): void {
    const { volumes } = this.#around;
    const [newest, ...older] = all.toSorted((a, b) => newestFirst(a.record.id, b.record.id));
    for (const volume of older) volumes.disown(volume);
    if (!newest || newest.record.pool !== undefined) return;
    volumes.remove(newest);
    volumes.add({ ...newest.record, pool, askedMiB });
  }
}
