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

  constructor(random: Random) {
    this.#random = random;
  }

  get isIdle(): boolean {
    return this.#drops.length === 0 && this.#delays.length === 0;
  }

  drop(selection: CallSelection, manner: DropManner): void {
    const remaining = selection.count ?? (selection.probability === undefined ? 1 : Infinity);
    if (remaining > 0) this.#drops.push({ selection, effect: manner, remaining });
  }

  delay(selection: CallSelection, delayMs: number): void {
    const remaining = selection.count ?? Infinity;
    if (remaining > 0) this.#delays.unshift({ selection, effect: delayMs, remaining });
  }

  clear(): void {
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
