// The fleet manager, run by whichever scheduler leads. The planner stops and starts the tasks itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { Unavailable, type CommittedStep, type Engine, type Lifecycle, type Observer } from '@paceline/engine';
import { commandHandler, FleetManager } from '@paceline/fleet';
import type { FleetEvent, FleetHandler, FleetSettings, FleetStore } from '@paceline/fleet';
import { messageOf } from '@paceline/mesos/errors';
import type { Logger } from 'pino';
import { logFleetEvent } from '../../common/fleet-log.js';
import type { Settings } from '../settings/table.js';
import { withoutSecrets } from '../settings/without-secrets.js';

type FleetEngine = Pick<Engine, 'read' | 'change' | 'noteFleetFailure'>;

const TASKS_GONE_POLL_MS = 50;

/** The record lives in the scheduler's own store, and changes in the same commits as the rest. */
export function engineFleetStore(engine: FleetEngine): FleetStore {
  return {
    read: () =>
      engine.read((views) => {
        const { status, lastStatusUpdatedTime } = views.fleet();
        return { status, lastStatusUpdatedTime };
      }),
    update: (expected, next, at) => engine.change((commands) => commands.moveFleet(expected, next, at)),
  };
}

export class Fleet implements Observer {
  failedHandlers = 0;
  readonly #engine: FleetEngine;
  readonly #log: Logger;
  readonly #manager: FleetManager;
  #term: AbortController | undefined;
  #running = Promise.resolve();

  constructor(engine: FleetEngine, settings: Settings, log: Logger) {
    this.#engine = engine;
    this.#log = log;
    this.#manager = new FleetManager({
      store: engineFleetStore(engine),
      onEvent: (event) => this.#onEvent(event),
      ...this.#managerSettings(settings),
    });
  }

  configure(settings: Settings): void {
    this.#manager.configure(this.#managerSettings(settings));
    this.#manager.wake();
  }

  onLifecycle({ type }: Lifecycle): void {
    if (type === 'store-recovered') this.#manager.wake();
    if (type === 'leading' || type === 'term-ended') this.#term?.abort();
    if (type !== 'leading') return;
    const { signal } = (this.#term = new AbortController());
    this.#running = this.#running.then(() => this.#manager.run(signal));
  }

  onCommitted({ notices }: CommittedStep): void {
    for (const notice of notices) {
      if (notice.type === 'fleet' && notice.status.endsWith('_REQUESTED')) this.#manager.wake();
    }
  }

  /** Ends a running handler. The next leader runs it again. */
  close(): Promise<void> {
    this.#term?.abort();
    return this.#running;
  }

  #managerSettings(settings: Settings): Omit<FleetSettings, 'store'> {
    const runCommand =
      settings.fleetHandler === undefined
        ? undefined
        : commandHandler({
            command: settings.fleetHandler,
            env: withoutSecrets(process.env),
            timeoutMs: settings.fleetHandlerTimeoutMs,
            onOutput: (line, stream) => this.#log.info({ stream, line }, 'handler output'),
          });
    const handler: FleetHandler = async (transition, signal, context) => {
      // The command may power the agents down, so the tasks get their grace periods first.
      if (transition === 'stop') await this.#untilTasksAreGone(settings.fleetHandlerTimeoutMs, signal);
      await runCommand?.(transition, signal, context);
    };
    return { handler, statusFilePath: settings.fleetStatusFile, loopTimeMs: settings.fleetLoopTimeMs };
  }

  async #untilTasksAreGone(timeoutMs: number, signal: AbortSignal): Promise<void> {
    const deadlineMs = performance.now() + timeoutMs;
    while ((await this.#engine.read((views) => views.overview().liveTasks)) > 0) {
      if (performance.now() > deadlineMs) {
        throw new Error('Tasks still run after --fleet-handler-timeout. `paceline jobs` shows whose they are.');
      }
      await sleep(TASKS_GONE_POLL_MS, undefined, { signal });
    }
  }

  #onEvent(event: FleetEvent): void {
    // The end of a term, or a failure of the store, has a line of its own.
    if (event.type === 'read-failed' && event.error instanceof Unavailable) return;
    if (event.type === 'handler-failed') this.failedHandlers++;
    const hasFailed = event.type === 'handler-failed' || event.type === 'round-failed';
    if (hasFailed && !(event.error instanceof Unavailable)) this.#engine.noteFleetFailure(messageOf(event.error));
    // The engine reports every change of status, whoever made it.
    if (event.type !== 'changed') logFleetEvent(this.#log, event);
  }
}
