import type { Claim } from '@paceline/core';
import type { OperationUpdate } from '@paceline/mesos/codec';
import type { OperationBuilder } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import { NOTHING } from '../../volumes/amounts.js';
import type { Volume } from '../../volumes/home.js';
import { serialOf } from '../../volumes/ids.js';
import type { HomeNeeds } from './needs.js';
import type { Sightings } from './sightings.js';

/** An offer that was on its way when an ACCEPT left does not show its results. This is longer than that takes. */
export const SETTLING_MS = 5000;

const FAILURES = new Set<string | undefined>(['OPERATION_FAILED', 'OPERATION_ERROR', 'OPERATION_DROPPED']);

type Kind = 'reserve' | 'unreserve' | 'create' | 'destroy';

/** Sends the ACCEPTs that change volumes and reservations, and reads Mesos' feedback on them. */
export class Operations {
  /** Of this term. */
  readonly counts = { sent: 0, failed: 0 };
  readonly #around: HomeNeeds;
  readonly #sightings: Sightings;
  /** When each recent ACCEPT was answered. */
  readonly #answeredAtMs = new Map<Claim, number>();
  #run: number | undefined;
  #serial = 0;

  constructor(around: HomeNeeds, sightings: Sightings) {
    this.#around = around;
    this.#sightings = sightings;
  }

  /** No term gives the same again. Trying out an operation takes one, and must not cost a commit each time. */
  nextSerial(): string {
    this.#run ??= this.#around.context.runs.next();
    return serialOf(this.#run, this.#serial++);
  }

  /** Mesos rejects an id for an agent that cannot give feedback. */
  idFor(kind: Kind, volumeId: string, { info }: Agent): string | undefined {
    return info.hasOperationFeedback ? `${kind}.${this.nextSerial()}.${volumeId}` : undefined;
  }

  noteSent(volume: Volume): void {
    volume.sentAtMs = this.#around.context.nowMs;
    volume.restsUntilMs = volume.sentAtMs + SETTLING_MS;
  }

  /** It leaves after the commit of this step, and so after the records that it goes by. */
  send(builder: OperationBuilder, agent: Agent, role: string, except: readonly string[] | undefined): void {
    const { context, cluster, index } = this.#around;
    const claim = cluster.pool.claim(agent.info.id, role, except);
    index.dropOn(agent);
    this.counts.sent += builder.operations.length;
    context.step.calls.push({ message: { type: 'encoded', bytes: builder.encodeAccept() }, claim });
  }

  /** False if its offers were rescinded, or the store has been found to be old. */
  admit(claim: Claim): boolean {
    const { controls, cluster } = this.#around;
    if (!controls.isHeld) return cluster.pool.spend(claim);
    cluster.pool.release(claim);
    return false;
  }

  /** An ACCEPT without an answer may never have arrived, and its offers would then be lost to everybody. */
  end(claim: Claim, wasAnswered: boolean): void {
    const { context, cluster, offers } = this.#around;
    cluster.pool.release(claim);
    if (wasAnswered) this.#answeredAtMs.set(claim, context.nowMs);
    const isHeld = ({ id }: { id: string }): boolean =>
      cluster.pool.offersOn(claim.agentId).some((one) => one.id === id);
    if (!wasAnswered && !claim.offers.some(isHeld)) offers.decline(claim.offers, 0);
  }

  /** Mesos may answer an ACCEPT and ignore it. Its offers then hide the agent's room until they are declined. */
  review(isAwaited: (agentId: string) => boolean): void {
    const { context, offers } = this.#around;
    for (const [claim, atMs] of this.#answeredAtMs) {
      if (context.nowMs < atMs + 2 * SETTLING_MS) continue;
      this.#answeredAtMs.delete(claim);
      if (isAwaited(claim.agentId)) offers.decline(claim.offers, 0);
    }
  }

  noteFeedback({ operationId, state, message }: OperationUpdate): void {
    const { volumes } = this.#around;
    const [, kind, id = ''] = /^(\w+)\.\w+\.(.+)$/.exec(operationId) ?? [];
    const volume = volumes.byId.get(id);
    if (FAILURES.has(state)) this.counts.failed++;
    if (!kind || !volume) return;
    const { phase, destroy } = volume.record;
    if (state === 'OPERATION_FINISHED') {
      volume.failure = undefined;
      if (kind === 'create' && phase === 'creating') volumes.save(volume, { phase: 'created' });
      if (kind === 'destroy' && destroy) this.#sightings.noteDestroyed(volume);
    } else if (FAILURES.has(state)) {
      // An ACCEPT's later operations fail for want of the first, whose message tells the cause.
      volume.failure ??= `Mesos did not carry out its ${kind.toUpperCase()}: ${(message ?? state).slice(0, 500)}`;
      volume.home.grownMilli = NOTHING;
      volumes.markDirty(volume.home);
      if (kind === 'destroy' && destroy) volumes.save(volume, { destroy: 'asked' });
      // An error may be the refusal of a second CREATE.
      if (kind === 'create' && phase === 'created' && state !== 'OPERATION_ERROR')
        volumes.save(volume, { phase: 'creating' });
    }
  }
}
