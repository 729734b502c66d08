import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { commandHandler, FleetManager } from '@paceline/fleet';
import type { FleetSettings, FleetStore } from '@paceline/fleet';
import type { Logger } from 'pino';
import { daemonConfig, loadConfig } from './config.js';
import type { DaemonConfig, TableConfig } from './config.js';
import { errorFields, logFleetEvent } from '../common/fleet-log.js';

const START_RETRY_MS = 60_000;

export type ClosableFleetStore = FleetStore & { close(): void };

export interface FleetDaemonOptions {
  configPath: string;
  /** Takes the place of the file's `update_event_command`. */
  command?: string | undefined;
  handlerEnv: NodeJS.ProcessEnv;
  log: Logger;
  openStore: (config: TableConfig) => ClosableFleetStore;
  /** How long to wait when there has been no good configuration yet. */
  startRetryMs?: number;
}

/** A fleet manager whose settings follow an INI file. */
export class FleetDaemon {
  readonly #options: FleetDaemonOptions;
  #applied: { config: DaemonConfig; store: ClosableFleetStore } | undefined;
  #manager: FleetManager | undefined;

  constructor(options: FleetDaemonOptions) {
    this.#options = options;
  }

  /** Resolves once `signal` has aborted and the handler has ended. Nothing else ends it. */
  async run(signal: AbortSignal): Promise<void> {
    const { log, startRetryMs = START_RETRY_MS } = this.#options;
    // A read may be waiting out its retries. Closing the store ends it.
    const closeStore = (): void => this.#applied?.store.close();
    signal.addEventListener('abort', closeStore);
    while (!signal.aborted) {
      await this.#reload(signal, `Bad configuration; trying again in ${startRetryMs / 1000} s`);
      if (this.#manager) await this.#manager.run(signal);
      else await sleep(startRetryMs, undefined, { signal }).catch(() => undefined);
    }
    signal.removeEventListener('abort', closeStore);
    log.info('Stopped');
  }

  /** Starts the next round now. */
  wake(): void {
    this.#manager?.wake();
  }

  async #reload(signal: AbortSignal, failureMessage: string): Promise<void> {
    const { configPath, command, log } = this.#options;
    try {
      const config = await loadConfig(configPath, (file) => daemonConfig(file, command));
      if (!signal.aborted && !isDeepStrictEqual(config, this.#applied?.config)) this.#apply(config, signal);
    } catch (error) {
      log.error(errorFields(error), failureMessage);
    }
  }

  #apply(config: DaemonConfig, signal: AbortSignal): void {
    const { log, openStore, handlerEnv } = this.#options;
    const handler = commandHandler({
      command: config.command,
      env: handlerEnv,
      timeoutMs: config.commandTimeoutMs,
      onOutput: (line, stream) => log.info({ stream, line }, 'Handler output'),
    });
    const previous = this.#applied;
    const isSameTable = previous !== undefined && isDeepStrictEqual(config.store, previous.config.store);
    const store = isSameTable ? previous.store : openStore(config.store);
    const { statusFilePath, loopTimeMs } = config;
    const settings: FleetSettings = { store, handler, statusFilePath, loopTimeMs };

    this.#manager ??= new FleetManager({
      ...settings,
      beforeRound: () => this.#reload(signal, 'Bad configuration; the previous one stays in force'),
      onEvent: (event) => logFleetEvent(log, event),
    });
    this.#manager.configure(settings);
    this.#applied = { config, store };
    if (!isSameTable) previous?.store.close();

    log.level = config.logLevel;
    // The proxy's user and the command are left out: either may hold a secret.
    const { table, region, retries, proxy } = config.store;
    const proxyHost = proxy === undefined ? undefined : new URL(proxy).host;
    log.info(
      { cluster: config.clusterName, table, region, retries, proxyHost, statusFilePath, loopTimeMs },
      'Applied the configuration',
    );
    if (config.unknownKeys.length > 0) log.warn({ keys: config.unknownKeys }, 'These keys are not settings');
  }
}
