import { diskTypeOf, toMilli, type Labels, type ResourcePart } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { checkTextMap } from './checks.js';
import { invalidTask } from './errors.js';
import type { Need, Shortage } from './fit.js';
import { encodeOffer, PooledOffers, type OfferInput } from './offers.js';
import { Reservable, sumMilli, toResource, type Lot } from './reservable.js';
import { checkVolumeSpec, type VolumeSpec } from './volume-spec.js';

export interface OperationBuilderOptions {
  /** The framework's principal. Mesos refuses a reservation or a volume that names any other. */
  readonly principal?: string | undefined;
  /** Take only `reserved` or only `unreserved` resources. By default both are taken. */
  readonly part?: ResourcePart | undefined;
}

export interface BuiltOperation {
  readonly type: 'RESERVE' | 'UNRESERVE' | 'CREATE' | 'DESTROY';
  /** With an id, Mesos sends feedback. The agent must have the capability for that, and no id may be used twice. */
  readonly id: string | undefined;
}

/** A MOUNT or PATH disk is no room for a sandbox. */
const isPlain = ({ resource }: Lot, name: string): boolean => resource.name === name && !resource.disk?.source;

const sourceOf = ({ resource }: Lot): string => JSON.stringify(resource.disk?.source ?? null);

/**
 * Builds one ACCEPT that reserves and releases resources, and creates and destroys persistent volumes. The offers are
 * of one agent and one allocation role. Each method sees what the earlier ones did. Throws `TaskBuildError`.
 */
export class OperationBuilder {
  readonly #offers: readonly v1.Offer[];
  readonly #role: string;
  readonly #principal: string | undefined;
  readonly #stock: Reservable;
  readonly #operations: (BuiltOperation & { readonly resources: v1.Resource.$Properties[] })[] = [];

  constructor(offers: readonly OfferInput[], { principal, part }: OperationBuilderOptions = {}) {
    const encoded = offers.map(encodeOffer);
    // It throws unless the offers can be spent together.
    new PooledOffers(encoded, [], {});
    this.#offers = encoded.map((bytes) => v1.Offer.decode(bytes));
    this.#role = this.#offers[0]?.allocation_info?.role || '*';
    this.#principal = principal || undefined;
    this.#stock = new Reservable(
      this.#offers.flatMap(({ resources }) => resources),
      this.#role,
      part,
    );
  }

  /** Those that have been added so far, in order. */
  get operations(): BuiltOperation[] {
    return this.#operations.map(({ type, id }) => ({ type, id }));
  }

  /**
   * Creates a volume, on disk that the labels hold or else that it reserves under them. Disk that is already reserved
   * for the role needs only CREATE. Returns the volume's size in MiB, which for a MOUNT disk is all of it, or undefined
   * if no disk fits. It adds nothing for a volume that is on offer. Call it before `reserve`, whose disk it could take.
   */
  createVolume(
    volume: VolumeSpec,
    labels: Labels,
    ids: { readonly reserveId?: string | undefined; readonly createId?: string | undefined } = {},
  ): number | undefined {
    checkVolumeSpec(volume);
    this.#checkReserving(labels);
    const existing = this.#stock.volume(volume.id);
    if (existing) return existing.milli / 1000;
    const disk = this.#diskFor(volume, labels, ids.reserveId);
    if (!disk) return undefined;
    const milli = volume.type === 'mount' ? disk.milli : toMilli(volume.sizeMiB);
    const created = this.#convert(disk, milli, {
      disk: {
        source: disk.resource.disk?.source,
        persistence: { id: volume.id, principal: this.#principal },
        volume: { container_path: volume.path, mode: v1.Volume.Mode.RW },
      },
    });
    this.#add('CREATE', ids.createId, [created]);
    return milli / 1000;
  }

  /**
   * Reserves what the offers lack of these amounts under the labels, so repeating it is harmless. What only the role's
   * unlabelled reservations can supply is left as it is. If anything is short, it returns that and adds nothing.
   */
  reserve(scalarsMilli: Need['scalarsMilli'], labels: Labels, operationId?: string): Shortage[] {
    this.#checkReserving(labels);
    const wants = scalarsMilli.map(({ name, milli }) => ({
      name,
      milli,
      heldMilli: sumMilli(this.#stock.labelled(labels).filter((lot) => isPlain(lot, name))),
      free: this.#stock.unlabelled().filter((lot) => isPlain(lot, name)),
    }));
    const shortages = wants
      .map(({ name, milli, heldMilli, free }) => ({
        resource: name,
        needed: milli / 1000,
        available: (heldMilli + sumMilli(free)) / 1000,
      }))
      .filter(({ needed, available }) => available < needed);
    if (shortages.length > 0) return shortages;
    const reserved: Lot[] = [];
    for (const { milli, heldMilli, free } of wants) {
      let lackMilli = milli - heldMilli;
      for (const lot of free) {
        const share = Math.min(lackMilli, lot.milli);
        if (share <= 0 || !this.#stock.canReserve(lot)) continue;
        reserved.push(this.#reserve(lot, share, labels));
        lackMilli -= share;
      }
    }
    this.#add('RESERVE', operationId, reserved);
    return [];
  }

  /** Erases the volume's data. Its disk stays reserved. False if the volume is not on offer. */
  destroyVolume(id: string, operationId?: string): boolean {
    const volume = this.#stock.volume(id);
    if (!volume) return false;
    this.#add('DESTROY', operationId, [volume]);
    const source = volume.resource.disk?.source;
    this.#convert(volume, volume.milli, { disk: source ? { source } : null });
    return true;
  }

  /** Releases what is offered under exactly these labels, but for volumes and `keepMilli`. False if that is nothing. */
  unreserve(labels: Labels, operationId?: string, keepMilli: ReadonlyMap<string, number> = new Map()): boolean {
    const toKeep = new Map(keepMilli);
    const released: Lot[] = [];
    for (const lot of this.#stock.labelled(labels)) {
      const { resource } = lot;
      const keptMilli = isPlain(lot, resource.name) ? Math.min(lot.milli, toKeep.get(resource.name) ?? 0) : 0;
      toKeep.set(resource.name, (toKeep.get(resource.name) ?? 0) - keptMilli);
      const milli = lot.milli - keptMilli;
      if (milli === 0) continue;
      released.push({ resource, milli });
      this.#convert(lot, milli, { reservations: resource.reservations?.slice(0, -1) });
    }
    this.#add('UNRESERVE', operationId, released);
    return released.length > 0;
  }

  /** The Call that spends the offers. The default of `refuseSeconds` is 0, so that the results are offered at once. */
  encodeAccept({ refuseSeconds = 0 }: { readonly refuseSeconds?: number } = {}): Uint8Array {
    const operations = this.#operations.map(({ type, id, resources }) => ({
      type: v1.Offer.Operation.Type[type],
      id: id === undefined ? null : { value: id },
      [type.toLowerCase()]: type === 'CREATE' || type === 'DESTROY' ? { volumes: resources } : { resources },
    }));
    return v1.scheduler.Call.encode({
      framework_id: this.#offers[0]?.framework_id,
      type: v1.scheduler.Call.Type.ACCEPT,
      accept: { offer_ids: this.#offers.map(({ id }) => id), operations, filters: { refuse_seconds: refuseSeconds } },
    }).finish();
  }

  #checkReserving(labels: Labels): void {
    if (this.#role === '*') throw invalidTask('The offers', 'must be allocated to a role other than "*"');
    checkTextMap(labels, 'labels');
    if (Object.keys(labels).length === 0) throw invalidTask('labels', 'must not be empty: they tell whose it is');
  }

  #diskFor({ sizeMiB, type = 'root' }: VolumeSpec, labels: Labels, reserveId: string | undefined): Lot | undefined {
    const milli = toMilli(sizeMiB);
    const held = (): Lot[] => this.#stock.labelled(labels).filter(({ resource }) => diskTypeOf(resource) === type);
    const enough = (): Lot | undefined => held().find((lot) => lot.milli >= milli);
    if (enough()) return enough();
    // What the labels already hold of the same disk counts, since the new reservation joins it.
    const lackOn = (lot: Lot): number => {
      if (type === 'mount' || !this.#stock.canReserve(lot)) return milli;
      const depth = (lot.resource.reservations?.length ?? 0) + 1;
      const same = held().find((one) => sourceOf(one) === sourceOf(lot) && one.resource.reservations?.length === depth);
      return milli - (same?.milli ?? 0);
    };
    const free = this.#stock.pickDisk(type, (lot) => lot.milli >= lackOn(lot));
    if (!free || !this.#stock.canReserve(free)) return free;
    this.#add('RESERVE', reserveId, [this.#reserve(free, type === 'mount' ? free.milli : lackOn(free), labels)]);
    return enough();
  }

  #reserve(lot: Lot, milli: number, labels: Labels): Lot {
    const reservation = {
      type: v1.Resource.ReservationInfo.Type.DYNAMIC,
      role: this.#role,
      principal: this.#principal,
      labels: { labels: Object.entries(labels).map(([key, value]) => ({ key, value })) },
    };
    return this.#convert(lot, milli, { reservations: [...(lot.resource.reservations ?? []), reservation] });
  }

  /** Changes this much of a lot, and returns what it has become. */
  #convert(lot: Lot, milli: number, changes: Partial<v1.Resource.$Properties>): Lot {
    const converted = { resource: { ...lot.resource, ...changes }, milli };
    lot.milli -= milli;
    this.#stock.add(converted);
    return converted;
  }

  #add(type: BuiltOperation['type'], id: string | undefined, lots: readonly Lot[]): void {
    if (lots.length > 0) this.#operations.push({ type, id, resources: lots.map(toResource) });
  }
}
