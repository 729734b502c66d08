// UNRESERVE and DESTROY. This is the only place that sends either.
import type { OperationBuilder } from '@paceline/taskbuilder';
import { covers, NOTHING } from '../../volumes/amounts.js';
import type { Volume } from '../../volumes/home.js';
import type { HomeNeeds } from './needs.js';
import { SETTLING_MS, type Operations } from './operations.js';
import { isMissing } from './reserving.js';
import { labelsFor } from './shown.js';
import type { Sightings } from './sightings.js';
import type { Visit } from './visit.js';
import { hasExcess, type Wish } from './wishes.js';

export class Releasing {
  readonly #around: HomeNeeds;
  readonly #operations: Operations;
  readonly #sightings: Sightings;
  /** By volume id. An UNRESERVE that Mesos refuses brings the same offer straight back. */
  readonly #leftoverSentAtMs = new Map<string, number>();

  constructor(around: HomeNeeds, operations: Operations, sightings: Sightings) {
    this.#around = around;
    this.#operations = operations;
    this.#sightings = sightings;
  }

  /** Whether a reservation without a record was seen so lately that it may still be there. */
  get hasLeftovers(): boolean {
    return this.#leftoverSentAtMs.size + this.#sightings.withLeftovers.size > 0;
  }

  review(): void {
    const { context, offers } = this.#around;
    for (const [id, atMs] of this.#leftoverSentAtMs) {
      if (context.nowMs >= atMs + SETTLING_MS) offers.revive();
      if (context.nowMs >= atMs + 2 * SETTLING_MS) this.#leftoverSentAtMs.delete(id);
    }
  }

  /** Has offers asked for, to see whether anything is left of a volume that has lost its record. */
  lookFor(id: string): void {
    this.#leftoverSentAtMs.set(id, this.#around.context.nowMs - SETTLING_MS);
    this.#around.offers.revive();
  }

  /** `builder` makes one only if it is needed, since most offers of a volume call for nothing. */
  release(wish: Wish, volume: Volume, builder: () => OperationBuilder, visit: Visit): void {
    const { context, volumes } = this.#around;
    const { record } = volume;
    if (record.destroy) {
      this.#destroy(volume, builder, visit);
      return;
    }
    const isAttached = wish.attached.includes(volume);
    const isShown = visit.shows(volume);
    // A volume on offer beside a task means that the news of its end is on the way.
    if (isAttached && (record.phase === 'creating' || (isShown && wish.task))) return;
    const isFirst = volume === wish.attached[0];
    const keptMilli = isFirst ? wish.spareMilli : NOTHING;
    if (!covers(keptMilli, visit.reservedFor(volume))) {
      if (context.nowMs < volume.restsUntilMs) return;
      const id = this.#operations.idFor('unreserve', record.id, visit.agent);
      builder().unreserve(labelsFor(record), id, new Map(Object.entries(keptMilli)));
      volume.home.grownMilli = NOTHING;
      this.#operations.noteSent(volume);
      return;
    }
    // A task's scalars come free with its volume, so an offer of that one shows them too.
    const showsAll = isShown || (isAttached && wish.task && context.nowMs >= volume.restsUntilMs);
    if (showsAll && hasExcess(wish, volume)) {
      volume.restsUntilMs = 0;
      const pairs = Object.entries(isFirst ? wish.totalMilli : NOTHING);
      const least = pairs.map(([name, milli]) => [name, Math.min(milli, record.reservedMilli[name] ?? 0)] as const);
      volumes.save(volume, { reservedMilli: Object.fromEntries(least.filter(([, milli]) => milli > 0)) });
    }
  }

  /** An orphan's volume stays. Only what is reserved beside it goes. */
  releaseLeftovers(builder: () => OperationBuilder, visit: Visit): void {
    const { nowMs } = this.#around.context;
    for (const leftover of visit.storage.flatMap((storage) => this.#sightings.leftoversIn(storage))) {
      if (nowMs < (this.#leftoverSentAtMs.get(leftover.id) ?? -Infinity) + SETTLING_MS) continue;
      builder().unreserve(labelsFor(leftover), this.#operations.idFor('unreserve', leftover.id, visit.agent));
      this.#leftoverSentAtMs.set(leftover.id, nowMs);
    }
  }

  #destroy(volume: Volume, builder: () => OperationBuilder, visit: Visit): void {
    const { context, volumes } = this.#around;
    const { record } = volume;
    if (context.nowMs < volume.restsUntilMs && record.destroy === 'sent') return;
    if (visit.shows(volume)) {
      if (volume.failure !== undefined && context.nowMs < volume.restsUntilMs) return;
      if (record.destroy === 'asked') volumes.save(volume, { destroy: 'sent' });
      builder().destroyVolume(record.id, this.#operations.idFor('destroy', record.id, visit.agent));
      builder().unreserve(labelsFor(record), this.#operations.idFor('unreserve', record.id, visit.agent));
      this.#operations.noteSent(volume);
      return;
    }
    const mayBeGone = record.destroy === 'sent' || record.phase === 'creating';
    if (mayBeGone ? context.nowMs >= volume.sentAtMs + SETTLING_MS : isMissing(volume, visit, context.nowMs))
      this.#sightings.noteDestroyed(volume);
  }
}
