import { equalLabels, labelsOf } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import type { OwnResources } from './batch-types.js';
import { checkEach, checkObject, checkTextMap } from './checks.js';
import { invalidTask, TaskBuildError } from './errors.js';
import type { Stock } from './resource-kind.js';
import { checkVolumeName } from './volume-spec.js';

/** One task's reservation and volumes, among the resources that are withheld from all others. */
export class Loan {
  readonly #own: OwnResources;
  readonly #withheld: readonly Stock[];
  #hasGivenVolumes = false;

  constructor(own: OwnResources, withheld: readonly Stock[]) {
    this.#own = own;
    this.#withheld = withheld;
  }

  /** Throws unless every volume is on offer and free. */
  check(): void {
    const { labels, volumes } = this.#own;
    checkObject(labels, 'own.labels');
    checkTextMap(labels, 'own.labels');
    const given: unknown = volumes;
    if (!Array.isArray(given)) throw invalidTask('own.volumes', 'must be a list');
    checkEach(volumes, 'own.volumes', ({ id, path }, place) => {
      checkVolumeName(path, `${place}.path`);
      if (this.#volume(id)) return;
      throw new TaskBuildError('not-enough-resources', `The volume ${id} is not in the offers, or is already taken.`);
    });
  }

  hasVolumeAt(path: string): boolean {
    return this.#own.volumes.some((volume) => volume.path === path);
  }

  stocksOf(name: string): Stock[] {
    return this.#withheld.filter(({ kind: { resource } }) => {
      if (resource.name !== name || resource.revocable || resource.provider_id) return false;
      return !resource.disk?.persistence && !resource.disk?.source && equalLabels(labelsOf(resource), this.#own.labels);
    });
  }

  /** Call after `check`. Mesos compares volumes without their path, so a task may mount one under a new name. */
  takeVolumes(): { kind: { bytes: Buffer }; milli: number }[] {
    if (this.#hasGivenVolumes) return [];
    this.#hasGivenVolumes = true;
    return this.#own.volumes.flatMap(({ id, path }) => {
      const stock = this.#volume(id);
      if (!stock) return [];
      const { kind, milli } = stock;
      stock.milli = 0;
      if (kind.resource.disk?.volume?.container_path === path) return { kind, milli };
      const renamed = v1.Resource.decode(kind.bytes);
      if (renamed.disk) renamed.disk.volume = { container_path: path, mode: v1.Volume.Mode.RW };
      return { kind: { bytes: Buffer.from(v1.Resource.encode(renamed).finish()) }, milli };
    });
  }

  #volume(id: string): Stock | undefined {
    return this.#withheld.find(({ kind, milli }) => milli > 0 && kind.resource.disk?.persistence?.id === id);
  }
}
