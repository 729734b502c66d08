import { diskTypeOf, equalLabels, labelsOf, toMilli } from '@paceline/core';
import type { DiskType, Labels, ResourcePart } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';

type Resource = v1.Resource.$Properties;

/** An amount of a scalar. The resource's own `scalar` is not read. */
export interface Lot {
  readonly resource: Resource;
  milli: number;
}

const { STATIC } = v1.Resource.ReservationInfo.Type;

export function toResource({ resource, milli }: Lot): Resource {
  return { ...resource, scalar: { value: milli / 1000 } };
}

export function sumMilli(lots: readonly Lot[]): number {
  return lots.reduce((sum, { milli }) => sum + milli, 0);
}

/** The offered scalars, as the operations of one ACCEPT change them in turn. */
export class Reservable {
  readonly #lots: Lot[] = [];
  readonly #keys = new Map<string, Lot>();
  readonly #role: string;
  readonly #part: ResourcePart | undefined;

  constructor(resources: readonly Resource[], role: string, part: ResourcePart | undefined) {
    this.#role = role;
    this.#part = part;
    for (const resource of resources) {
      if (resource.scalar && !resource.revocable && !resource.shared && !resource.provider_id)
        this.add({ resource, milli: toMilli(resource.scalar.value) });
    }
  }

  /** Equal resources add up, as they do in Mesos, unless they cannot be split. */
  add({ resource, milli }: Lot): Lot {
    const key = Buffer.from(v1.Resource.encode({ ...resource, scalar: null }).finish()).toString('base64');
    const isWhole = Boolean(resource.disk?.persistence) || diskTypeOf(resource) === 'mount';
    let lot = isWhole ? undefined : this.#keys.get(key);
    if (!lot) this.#lots.push((lot = { resource, milli: 0 }));
    this.#keys.set(key, lot);
    lot.milli += milli;
    return lot;
  }

  volume(id: string): Lot | undefined {
    return this.#lots.find(({ resource, milli }) => milli > 0 && resource.disk?.persistence?.id === id);
  }

  /** What is reserved under exactly these labels, and holds no volume. */
  labelled(labels: Labels): Lot[] {
    return this.#lots.filter(
      ({ resource, milli }) =>
        milli > 0 &&
        !resource.disk?.persistence &&
        resource.reservations?.at(-1)?.labels?.labels?.length &&
        equalLabels(labelsOf(resource), labels),
    );
  }

  /** What belongs to nobody in particular. A reservation with other labels may at most be used, and never changed. */
  unlabelled(): Lot[] {
    return this.#lots.filter(({ resource, milli }) => {
      if (milli === 0 || resource.disk?.persistence || !equalLabels(labelsOf(resource), {})) return false;
      return !this.#part || Boolean(resource.reservations?.length) === (this.#part === 'reserved');
    });
  }

  /** Mesos reserves nothing twice for one role, but refines a reservation of a role above it. */
  canReserve({ resource }: Lot): boolean {
    return resource.reservations?.at(-1)?.role !== this.#role;
  }

  /**
   * The unlabelled disk for a new volume, which cannot span two. It is the smallest MOUNT disk that fits. Among others,
   * what the agent sets aside for the role comes first, and what someone else reserved dynamically comes last.
   */
  pickDisk(type: DiskType, fits: (lot: Lot) => boolean): Lot | undefined {
    const rankOf = (lot: Lot): number => {
      if (this.canReserve(lot)) return 1;
      return lot.resource.reservations?.at(-1)?.type === STATIC ? 0 : 2;
    };
    return this.unlabelled()
      .filter((lot) => diskTypeOf(lot.resource) === type && fits(lot))
      .sort((a, b) => (type === 'mount' ? a.milli - b.milli : 0) || rankOf(a) - rankOf(b) || a.milli - b.milli)[0];
  }
}
