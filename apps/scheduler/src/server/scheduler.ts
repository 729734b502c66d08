// Wires one scheduler process together, runs it, and takes it apart again.
import { DEFAULT_ENGINE_SETTINGS, Engine, systemClock, type EngineSettings } from '@paceline/engine';
import { messageOf } from '@paceline/mesos/errors';
import type { Logger } from 'pino';
import manifest from '../../package.json' with { type: 'json' };
import { LogOutput } from '../common/log-output.js';
import { JobFileParser } from './api/job-file-parser.js';
import { buildApi } from './api/server.js';
import { Streams } from './api/streams/streams.js';
import { startAckThread } from './ack-thread.js';
import { defaultWorkers, startBuilder } from './builder.js';
import { Cleanups } from './cleanups.js';
import { Door } from './door.js';
import { startPruning } from './history.js';
import { Listener } from './listener.js';
import { createMesosClients, locatorOf, taskUserOf } from './mesos-clients.js';
import { EngineLog } from './observers/engine-log.js';
import { Fleet } from './observers/fleet.js';
import { createLogger } from './observers/logger.js';
import { Metrics } from './observers/metrics.js';
import { Observers } from './observers/observers.js';
import { Recording } from './observers/recording.js';
import { onTakeover } from './observers/takeover.js';
import { Handover } from './peers/handover.js';
import { Roster } from './peers/roster.js';
import { NetworkProber } from './prober.js';
import { openControlSocket } from './settings/control-socket.js';
import { loadSettings, type Invocation } from './settings/load.js';
import { Reloader } from './settings/reloader.js';
import { loadApiSecrets, loadPeerSecrets, type ApiSecrets } from './settings/secrets.js';
import type { Settings } from './settings/table.js';
import { openSchedulerStore } from './store.js';

export interface Scheduler {
  readonly url: string;
  readonly log: Logger;
  /** Settles once everything is closed. Rejects with what stopped the engine, if that was not `stop`. */
  readonly ended: Promise<void>;
  /**
   * Finishes the writes and acknowledgements under way and releases the lease. Tasks keep running. With `hand-over`, a
   * leader then redirects to its successor for a while, which a second call cuts short.
   */
  stop(how?: 'hand-over'): void;
  reload(): Promise<void>;
}

/** Resolves once the API answers. If it rejects, nothing is left open. */
export function startScheduler(invocation: Invocation, command: 'serve' | 'dev'): Promise<Scheduler> {
  const cleanups = new Cleanups();
  return cleanups.runIfFails(() => assemble(invocation, command, cleanups));
}

async function assemble(invocation: Invocation, command: 'serve' | 'dev', cleanups: Cleanups): Promise<Scheduler> {
  const settings = await loadSettings(invocation);
  const locator = cleanups.add(locatorOf(settings));
  const connection = await loadPeerSecrets('master', settings, invocation.env);
  const agentSecrets = await loadPeerSecrets('agent', settings, invocation.env);
  const secrets = await loadApiSecrets(settings, invocation.env);
  const logOutput = new LogOutput();
  const log = createLogger(settings, logOutput);

  // The port first, so that a start that fails on it creates no data directory.
  const listener = cleanups.add(await Listener.open(settings, secrets));
  const door = cleanups.add(new Door(listener.address, listener.advertisedUrl));
  await door.configure(settings, secrets.tokens);
  const onWorkerFailure = (error: unknown): void => log.warn({ cause: messageOf(error) }, 'an idle worker failed');
  const workers = settings.workers ?? defaultWorkers();
  const ackThread = workers > 0 ? cleanups.add(startAckThread(onWorkerFailure)) : undefined;
  const ours = { webUiUrl: listener.advertisedUrl, openAckSender: ackThread?.openAckSender };
  const mesos = cleanups.add(createMesosClients(locator, connection, agentSecrets, settings, ours));
  const [store, builder] = await Promise.all([
    cleanups.open(openSchedulerStore(settings, log, command)),
    cleanups.open(startBuilder(workers, onWorkerFailure)),
  ]);

  const observers = new Observers();
  const engineSettings = engineSettingsOf(settings, secrets);
  const engine = new Engine({
    clock: systemClock,
    store,
    master: mesos.master,
    operator: mesos.operator,
    builder,
    prober: new NetworkProber(),
    ownUrl: listener.advertisedUrl,
    settings: engineSettings,
    observer: observers,
  });
  const peers = { master: connection, agent: agentSecrets };
  const reloads = new Reloader(invocation, { settings, secrets, peers }, log);
  const roster = cleanups.add(new Roster({ store, engine, reloads, ownUrl: listener.advertisedUrl }));
  const handover = new Handover(roster, log);
  const engineLog = observers.add(new EngineLog(log));
  const streams = observers.add(new Streams(engine));
  const fleet = cleanups.add(observers.add(new Fleet(engine, settings, log)));
  const metrics = observers.add(new Metrics(store, settings, { engine, streams, fleet, roster, logOutput, reloads }));
  const history = cleanups.add(startPruning(engine, store, settings, log));
  const recording = cleanups.add(observers.add(new Recording(engine, log)));
  await recording.configure(settings);
  cleanups.defer(() => engineLog.flush());
  cleanups.defer(() => streams.endAll());

  const configureDoor = async (next: Settings, { tokens }: ApiSecrets): Promise<void> => {
    // An open stream must not outlive the token that opened it.
    if (await door.configure(next, tokens)) streams.endAll();
  };
  // A token may have been revoked with a SIGHUP to the last leader alone.
  observers.add(onTakeover(() => door.holdUntil(reloads.rereadTokens(configureDoor, () => door.distrustTokens()))));

  // First, since these can fail: a file that cannot be created then leaves the other settings as they were.
  reloads.onReload((next) => recording.configure(next));
  reloads.onReload(configureDoor);
  reloads.onReload((next, nextSecrets) => {
    listener.configure(nextSecrets);
    log.level = next.logLevel;
    engine.configure(engineSettingsOf(next, nextSecrets));
    fleet.configure(next);
    history.configure(next);
    metrics.configure(next);
  });

  const reload: Reloader['reloadAndReport'] = () => reloads.reloadAndReport();
  cleanups.add(await openControlSocket(settings, reload));

  const api = await buildApi({
    engine,
    store,
    agents: mesos.agents,
    roster,
    handover,
    streams,
    jobFiles: cleanups.add(new JobFileParser(onWorkerFailure)),
    metrics: metrics.registry,
    log,
    naming: engineSettings.naming,
    taskDefaults: { user: taskUserOf(settings), roles: settings.roles },
    policy: () => door.policy,
    keyring: () => reloads.current.secrets.keyring,
    reload,
    masterUrl: () => mesos.master.leaderUrl,
  });
  listener.serve((request, response) => api.routing(request, response));
  // At any level, since it is how a script learns the port.
  const listening = { url: listener.url, version: manifest.version, tokenFile: door.ownerTokenFile };
  log.child({}, { level: 'info' }).info(listening, 'listening');

  return {
    url: listener.url,
    log,
    ended: engine
      .run()
      .then(() => {
        streams.endAll();
        return handover.linger();
      })
      .finally(() => cleanups.run()),
    stop(how) {
      const leads = ['leader', 'loading'].includes(engine.status.role);
      if (how === 'hand-over' && leads && store.roster) handover.begin(reloads.current.settings.handoverTimeMs);
      else handover.end();
      roster.isStopping = true;
      // A handler gets its signal now, and not after the next leader has started its own.
      void fleet.close();
      engine.stop();
    },
    reload: () => reloads.reload(),
  };
}

function engineSettingsOf(settings: Settings, { keyring }: ApiSecrets): EngineSettings {
  // Mesos keeps a framework's first user for good, so a later one can only be named in each task.
  const { labelPrefix, executorIdPrefix, executorName, user: defaultUser } = settings;
  return {
    ...DEFAULT_ENGINE_SETTINGS,
    ...settings,
    keyring,
    naming: { labelPrefix, executorIdPrefix, executorName, defaultUser },
  };
}
