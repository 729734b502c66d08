import type { CommittedStep, Lifecycle, Observer, Timing } from '@paceline/engine';
import type { SchedulerEvent, UpdateBatch } from '@paceline/mesos/codec';

/** Passes the engine's reports to several observers, which can join once the engine exists. */
export class Observers implements Observer {
  readonly #all: Observer[] = [];

  add<Added extends Observer>(observer: Added): Added {
    this.#all.push(observer);
    return observer;
  }

  onLifecycle(event: Lifecycle): void {
    for (const observer of this.#all) observer.onLifecycle?.(event);
  }

  onMasterEvent(event: SchedulerEvent): void {
    for (const observer of this.#all) observer.onMasterEvent?.(event);
  }

  onUpdates(updates: UpdateBatch): void {
    for (const observer of this.#all) observer.onUpdates?.(updates);
  }

  onCommitted(step: CommittedStep): void {
    for (const observer of this.#all) observer.onCommitted?.(step);
  }

  onTiming(what: Timing, elapsedMs: number): void {
    for (const observer of this.#all) observer.onTiming?.(what, elapsedMs);
  }
}
