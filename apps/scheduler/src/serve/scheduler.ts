// Wires one scheduler process together, runs it, and takes it apart again.
import { isDeepStrictEqual } from 'node:util';
import { Engine, systemClock } from '@paceline/engine';
import { openStore, type StoreLocation } from '@paceline/store';
import type { Logger } from 'pino';
import manifest from '../../package.json' with { type: 'json' };
import { buildApi } from '../api/server.js';
import { Streams } from '../api/streams/streams.js';
import { messageOf } from '../errors.js';
import { SQLITE_WORKER_URL } from '../paths.js';
import { startBuilder } from './builder.js';
import { Cleanups } from './cleanups.js';
import { EngineLog } from './engine-log.js';
import { Fleet } from './fleet.js';
import { HistoryPruner } from './history.js';
import { Listener } from './listener.js';
import { createLogger } from './logger.js';
import { createMesosClients, locatorOf } from './mesos-clients.js';
import { Metrics } from './metrics.js';
import { Observers } from './observers.js';
import { Recording } from './recording.js';
import { Reloader } from './reloader.js';
import { engineSettingsOf } from './settings/engine-settings.js';
import { loadSettings, type Invocation } from './settings/load.js';
import { loadApiSecrets, loadMasterSecrets } from './settings/secrets.js';
import type { Settings } from './settings/table.js';

export interface Scheduler {
  readonly url: string;
  readonly log: Logger;
  /** Settles once everything is closed. Rejects with what stopped the engine, if that was not `stop`. */
  readonly ended: Promise<void>;
  /** Finishes the writes and acknowledgements under way and releases the lease. Tasks keep running. */
  stop(): void;
  reload(): Promise<void>;
}

/** Resolves once the API answers. If it rejects, nothing is left open. */
export function startScheduler(invocation: Invocation): Promise<Scheduler> {
  const cleanups = new Cleanups();
  return cleanups.runIfFails(() => assemble(invocation, cleanups));
}

async function assemble(invocation: Invocation, cleanups: Cleanups): Promise<Scheduler> {
  const settings = await loadSettings(invocation);
  const locator = cleanups.add(locatorOf(settings));
  const connection = await loadMasterSecrets(settings, invocation.env);
  const secrets = await loadApiSecrets(settings, invocation.env);
  const log = createLogger(settings);

  // The port first, so that a start that fails on it creates no data directory.
  const listener = cleanups.add(await Listener.open(settings, secrets));
  const mesos = cleanups.add(createMesosClients(locator, connection, settings, listener.advertisedUrl));
  const onWorkerFailure = (error: unknown): void => log.warn({ cause: messageOf(error) }, 'an idle worker failed');
  const [store, builder] = await Promise.all([
    cleanups.open(openStore(storeLocationOf(settings))),
    cleanups.open(startBuilder(settings.workers, onWorkerFailure)),
  ]);

  const observers = new Observers();
  const engineSettings = engineSettingsOf(settings);
  const engine = new Engine({
    clock: systemClock,
    store,
    master: mesos.master,
    operator: mesos.operator,
    builder,
    ownUrl: listener.advertisedUrl,
    settings: engineSettings,
    observer: observers,
  });
  const reloads = new Reloader(invocation, settings, log);
  const engineLog = observers.add(new EngineLog(log));
  const streams = observers.add(new Streams(engine));
  const fleet = cleanups.add(observers.add(new Fleet(engine, settings, log)));
  const metrics = observers.add(new Metrics({ engine, store, streams, fleet, reloads }));
  const history = cleanups.add(new HistoryPruner(engine, store, settings, log));
  const recording = cleanups.add(observers.add(new Recording(engine, log)));
  await recording.configure(settings);
  cleanups.defer(() => engineLog.flush());
  cleanups.defer(() => streams.endAll());

  // First, since only this can fail: a file that cannot be created then leaves every setting as it was.
  reloads.onReload((next) => recording.configure(next));
  reloads.onReload((next, nextSecrets) => {
    // An open stream must not outlive the token that opened it.
    if (!isDeepStrictEqual(nextSecrets.tokens, listener.policy.tokens)) streams.endAll();
    listener.configure(next, nextSecrets);
    log.level = next.logLevel;
    engine.configure(engineSettingsOf(next));
    fleet.configure(next);
    history.configure(next);
  });

  const api = await buildApi({
    engine,
    store,
    agents: mesos.agents,
    streams,
    metrics: metrics.registry,
    log,
    naming: engineSettings.naming,
    policy: () => listener.policy,
    masterUrl: () => mesos.master.leaderUrl,
  });
  listener.serve((request, response) => api.routing(request, response));
  // At any level, since it is how a script learns the port.
  log.child({}, { level: 'info' }).info({ url: listener.url, version: manifest.version }, 'listening');

  return {
    url: listener.url,
    log,
    ended: engine.run().finally(() => cleanups.run()),
    stop() {
      // A handler gets its signal now, and not after the next leader has started its own.
      void fleet.close();
      engine.stop();
    },
    reload: () => reloads.reload(),
  };
}

function storeLocationOf({ store, lease, dataDir }: Settings): StoreLocation {
  return store === undefined ? { dataDir, workerFile: SQLITE_WORKER_URL } : { postgresUrl: store, leaseMs: lease };
}
