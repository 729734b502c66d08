import { v1 } from '@paceline/mesos/codec';
import type { Random } from '../random.js';
import type { Answer } from './answer.js';
import type { CallName } from './ledger.js';

export interface CallSelection {
  /** By default every call but SUBSCRIBE. */
  readonly call?: CallName | undefined;
  /** How many calls to hit. */
  readonly count?: number | undefined;
  /** The chance that a call is hit. Default 1. */
  readonly probability?: number | undefined;
}

/** `silently` answers 202 and does nothing. The others break the connection, before or after the call's effect. */
export type DropManner = 'silently' | 'before-effect' | 'after-effect';

/** `rescind` takes the offers back just before the ACCEPT arrives. */
export type SpoilManner = 'lose' | 'rescind';

interface Rule<Effect> {
  readonly selection: CallSelection;
  readonly effect: Effect;
  remaining: number;
}

/** The faults that wait for scheduler calls. */
export class CallFaults {
  readonly #random: Random;
  #drops: Rule<DropManner>[] = [];
  #delays: Rule<number>[] = [];
  #spoil: { skip: number; readonly manner: SpoilManner } | undefined;

  constructor(random: Random) {
    this.#random = random;
  }

  get isIdle(): boolean {
    return this.#drops.length === 0 && this.#delays.length === 0 && !this.#spoil;
  }

  drop(selection: CallSelection, manner: DropManner): void {
    const remaining = selection.count ?? (selection.probability === undefined ? 1 : Infinity);
    if (remaining > 0) this.#drops.push({ selection, effect: manner, remaining });
  }

  delay(selection: CallSelection, delayMs: number): void {
    const remaining = selection.count ?? Infinity;
    if (remaining > 0) this.#delays.unshift({ selection, effect: delayMs, remaining });
  }

  spoilAccept(skip: number, manner: SpoilManner): void {
    this.#spoil = { skip, manner };
  }

  /** Call once for each ACCEPT. */
  takeSpoil(): SpoilManner | undefined {
    const spoil = this.#spoil;
    if (!spoil || spoil.skip-- > 0) return undefined;
    this.#spoil = undefined;
    return spoil.manner;
  }

  clear(): void {
    this.#spoil = undefined;
    this.#drops = [];
    this.#delays = [];
  }

  dropFor(type: v1.scheduler.Call.Type): DropManner | undefined {
    return this.#hit(this.#drops, type);
  }

  delayed(type: v1.scheduler.Call.Type, answer: Answer): Answer {
    const delayMs = this.#hit(this.#delays, type);
    return delayMs ? { ...answer, delayMs } : answer;
  }

  #hit<Effect>(rules: Rule<Effect>[], type: v1.scheduler.Call.Type): Effect | undefined {
    const name = v1.scheduler.Call.Type[type];
    const rule = rules.find(
      ({ selection: { call, probability = 1 } }) =>
        (call === undefined ? name !== 'SUBSCRIBE' : name === call) && this.#random.fraction() < probability,
    );
    if (rule && --rule.remaining === 0) rules.splice(rules.indexOf(rule), 1);
    return rule?.effect;
  }
}
