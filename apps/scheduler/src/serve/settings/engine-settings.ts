import type { EngineSettings } from '@paceline/engine';
import type { Settings } from './table.js';

export function engineSettingsOf(settings: Settings): EngineSettings {
  const { labelPrefix, executorIdPrefix, executorName } = settings;
  return {
    frameworkName: settings.frameworkName,
    roles: settings.role,
    reservationLabels: settings.useReservationLabel ?? [],
    naming: { labelPrefix, executorIdPrefix, executorName },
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
    agentSyncIntervalMs: settings.agentSyncInterval,
    ackConcurrency: settings.ackConcurrency,
  };
}
