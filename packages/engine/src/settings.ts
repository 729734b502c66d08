import { DEFAULT_PLANNER_SETTINGS, type PlannerSettings } from '@paceline/planner';

export interface EngineSettings extends PlannerSettings {
  readonly frameworkName: string;
  readonly agentSyncIntervalMs: number;
  /** Acks in flight at once. It is read when the engine is made. */
  readonly ackConcurrency: number;
}

export const DEFAULT_ENGINE_SETTINGS: EngineSettings = {
  ...DEFAULT_PLANNER_SETTINGS,
  frameworkName: 'paceline',
  agentSyncIntervalMs: 60_000,
  ackConcurrency: 512,
};
