import { DEFAULT_LOOP_TIME_MS } from './defaults.js';
import type { FleetHandler } from './handler.js';
import { writeStatusFile } from './status-file.js';
import { unfinishedPath } from './status.js';
import type { FleetRecord, FleetStatus, FleetTransition, TransitionPath } from './status.js';
import { readFleetRecord } from './store.js';
import type { FleetStore } from './store.js';
import { checkTimerMs } from './time.js';

export type FleetEvent =
  | { type: 'read'; record: FleetRecord }
  | { type: 'read-failed'; error: unknown; lastKnown: FleetStatus }
  | { type: 'changed'; from: FleetStatus; to: FleetStatus }
  | { type: 'race-lost'; from: FleetStatus; to: FleetStatus }
  | { type: 'handler-started'; transition: FleetTransition }
  | { type: 'handler-failed'; transition: FleetTransition; error: unknown }
  | { type: 'handler-interrupted'; transition: FleetTransition; by: 'request' | 'shutdown' }
  | { type: 'round-failed'; error: unknown };

/** What may change between rounds. */
export interface FleetSettings {
  store: FleetStore;
  handler: FleetHandler;
  statusFilePath?: string | undefined;
  /** From the start of one round to the start of the next. 60 s by default. */
  loopTimeMs?: number | undefined;
}

export interface FleetManagerOptions extends FleetSettings {
  onEvent?: (event: FleetEvent) => void;
  /** Runs first in each round. What it passes to `configure` holds for that round. */
  beforeRound?: () => Promise<void>;
}

interface RunningHandler {
  store: FleetStore;
  inProgress: FleetStatus;
  unwanted: AbortController;
}

/** Turns requests into finished transitions. Run one manager to a store; anyone may send requests. */
export class FleetManager {
  readonly #onEvent: FleetManagerOptions['onEvent'];
  readonly #beforeRound: FleetManagerOptions['beforeRound'];
  #settings: FleetSettings;
  #status: FleetStatus = 'RUNNING';
  #lastRound: Promise<void> = Promise.resolve();
  #running: RunningHandler | undefined;
  #woken = false;
  #endSleep: (() => void) | undefined;

  constructor({ onEvent, beforeRound, ...settings }: FleetManagerOptions) {
    this.#onEvent = onEvent;
    this.#beforeRound = beforeRound;
    this.#settings = checked(settings);
  }

  /** The last status that was read or written. */
  get status(): FleetStatus {
    return this.#status;
  }

  /** A round that is under way keeps the store, handler and status file that it began with. */
  configure(changes: Partial<FleetSettings>): void {
    this.#settings = checked({ ...this.#settings, ...changes });
  }

  /** Reads the status and finishes any transition that it calls for. Never rejects, never overlaps. */
  round(signal: AbortSignal = new AbortController().signal): Promise<void> {
    this.#lastRound = this.#lastRound
      .then(() => this.#advance(signal))
      .catch((error: unknown) => this.#emit({ type: 'round-failed', error }));
    return this.#lastRound;
  }

  /** Runs rounds until `signal` aborts and the handler has ended. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const startedMs = performance.now();
      await this.round(signal);
      const loopTimeMs = this.#settings.loopTimeMs ?? DEFAULT_LOOP_TIME_MS;
      await this.#sleep(startedMs + loopTimeMs - performance.now(), signal);
    }
  }

  /**
   * Starts the next round now, or as soon as this one ends. If a request has overtaken the running
   * handler, that handler's signal aborts.
   */
  wake(): void {
    this.#woken = true;
    this.#endSleep?.();
    if (this.#running) void this.#abortIfOvertaken(this.#running);
  }

  async #advance(shutdown: AbortSignal): Promise<void> {
    this.#woken = false;
    await this.#beforeRound?.().catch((error: unknown) => this.#emit({ type: 'round-failed', error }));
    const settings = this.#settings;
    const { store, statusFilePath } = settings;

    let record = await this.#read(store);
    const path = record && unfinishedPath(record.status);
    if (!path || shutdown.aborted) return;
    if (record?.status === path.requested) {
      if (!(await this.#change(store, path.requested, path.inProgress))) return;
      // The status file shows the record as stored, with the store's spelling of the time.
      record = await this.#read(store);
    }
    if (!record) return;
    if (record.status !== path.inProgress) {
      this.#emit({ type: 'race-lost', from: path.inProgress, to: path.done });
      return;
    }
    if (statusFilePath !== undefined) await writeStatusFile(statusFilePath, record);
    if (await this.#handle(settings, path, shutdown)) await this.#change(store, path.inProgress, path.done);
  }

  async #read(store: FleetStore): Promise<FleetRecord | undefined> {
    try {
      const record = await readFleetRecord(store);
      this.#status = record.status;
      this.#emit({ type: 'read', record });
      return record;
    } catch (error) {
      this.#emit({ type: 'read-failed', error, lastKnown: this.#status });
      return undefined;
    }
  }

  async #change(store: FleetStore, from: FleetStatus, to: FleetStatus): Promise<boolean> {
    const won = await store.update(from, to, new Date());
    if (won) this.#status = to;
    this.#emit({ type: won ? 'changed' : 'race-lost', from, to });
    return won;
  }

  /** True when the handler completed the transition. */
  async #handle(
    { store, handler, statusFilePath }: FleetSettings,
    { transition, inProgress }: TransitionPath,
    shutdown: AbortSignal,
  ): Promise<boolean> {
    const unwanted = new AbortController();
    const signal = AbortSignal.any([unwanted.signal, shutdown]);
    this.#running = { store, inProgress, unwanted };
    // If `wake` was called earlier in this round, no handler was running yet, so check for a newer request here.
    if (this.#woken) void this.#abortIfOvertaken(this.#running);
    try {
      shutdown.throwIfAborted();
      this.#emit({ type: 'handler-started', transition });
      await handler(transition, signal, { shutdown, statusFilePath });
      // A handler may answer an abort by returning early, which must not count as complete.
      signal.throwIfAborted();
      return true;
    } catch (error) {
      if (shutdown.aborted) this.#emit({ type: 'handler-interrupted', transition, by: 'shutdown' });
      else if (unwanted.signal.aborted) this.#emit({ type: 'handler-interrupted', transition, by: 'request' });
      else this.#emit({ type: 'handler-failed', transition, error });
      return false;
    } finally {
      this.#running = undefined;
    }
  }

  async #abortIfOvertaken({ store, inProgress, unwanted }: RunningHandler): Promise<void> {
    try {
      if ((await readFleetRecord(store)).status !== inProgress) unwanted.abort();
    } catch (error) {
      this.#emit({ type: 'read-failed', error, lastKnown: this.#status });
    }
  }

  #sleep(durationMs: number, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', end);
        this.#endSleep = undefined;
        resolve();
      };
      // A timer even when no time is left, so that rounds that only await promises cannot starve I/O.
      const timer = setTimeout(end, this.#woken ? 0 : Math.max(0, durationMs));
      signal.addEventListener('abort', end);
      this.#endSleep = end;
    });
  }

  #emit(event: FleetEvent): void {
    try {
      this.#onEvent?.(event);
    } catch {
      // A broken listener must not end the loop, and there is no one else to tell.
    }
  }
}

function checked(settings: FleetSettings): FleetSettings {
  if (settings.loopTimeMs !== undefined) checkTimerMs('loopTimeMs', settings.loopTimeMs);
  return settings;
}
