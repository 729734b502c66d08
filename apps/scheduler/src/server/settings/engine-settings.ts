import { DEFAULT_ENGINE_SETTINGS, type EngineSettings } from '@paceline/engine';
import type { Settings } from './table.js';

export function engineSettingsOf(settings: Settings): EngineSettings {
  const { labelPrefix, executorIdPrefix, executorName } = settings;
  return {
    frameworkName: settings.frameworkName,
    roles: settings.role,
    reservationLabels: settings.useReservationLabel ?? [],
    // Mesos keeps a framework's first user for good, so a later one can only be named in each task.
    naming: { labelPrefix, executorIdPrefix, executorName, defaultUser: settings.user ?? '' },
    offerHoldMs: settings.offerHold,
    refuseMs: settings.offerRefusal,
    reconcileIntervalMs: settings.reconcileInterval,
    maintenanceLeadMs: settings.maintenanceLead,
    killsPerSecond: settings.killsPerSecond,
    recoveriesPerSecond: settings.recoveriesPerSecond,
    confirmAboveTasks: settings.confirmAboveTasks,
    confirmAboveShare: settings.confirmAboveShare,
    protectAfterFailures: settings.protectAfterFailures,
    historyMaxAgeMs: settings.historyMaxAge,
    historyMaxFinishedJobs: settings.historyMaxJobs,
    instancesPerTurn: DEFAULT_ENGINE_SETTINGS.instancesPerTurn,
    agentSyncIntervalMs: settings.agentSyncInterval,
    ackConcurrency: settings.ackConcurrency,
  };
}
