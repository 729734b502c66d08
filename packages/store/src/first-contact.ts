import { setTimeout as sleep } from 'node:timers/promises';
import { StoreError } from '@paceline/engine';

/** Long enough for a server that is up to refuse a wrong setting. */
const PATIENCE_MS = 1000;

/** The checks of a store that is being opened. They are repeated until they have passed once. */
export class FirstContact {
  readonly #check: () => Promise<void>;
  #checking: Promise<void> | undefined;

  constructor(check: () => Promise<void>) {
    this.#check = check;
  }

  make(): Promise<void> {
    return (this.#checking ??= this.#check().catch((error: unknown) => {
      this.#checking = undefined;
      throw error;
    }));
  }

  /** Resolves without contact if the server is down or silent. */
  async attempt(): Promise<void> {
    try {
      await Promise.race([this.make(), sleep(PATIENCE_MS, undefined, { ref: false })]);
    } catch (error) {
      if (!(error instanceof StoreError) || error.code !== 'unavailable') throw error;
    }
  }
}
