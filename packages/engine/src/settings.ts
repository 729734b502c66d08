// The settings that the engine reads. Every run of `paceline` loads this file, so it imports only what is light.
import { DEFAULT_PLANNER_SETTINGS, type PlannerSettings } from '@paceline/planner/settings';
import { defaultsOf, inGroup, type ValuesOf } from '@paceline/settings';
import { duration, text } from '@paceline/settings/kinds';
import { Keyring } from './secrets/keyring.js';

export const ENGINE_SETTINGS = {
  ...inGroup('The framework', {
    frameworkName: { kind: text('name'), default: 'paceline', help: 'Register with Mesos under this name.' },
  }),
  ...inGroup('The store', {
    lease: {
      kind: duration('200ms', '10m'),
      default: '2500ms',
      help: "A standby waits this long for a silent leader. It takes over sooner if the leader's connection has ended.",
    },
  }),
  ...inGroup('Scheduling', {
    agentSyncInterval: {
      kind: duration('10ms'),
      default: '1m',
      reloads: true,
      help: "Read the master's list of agents this often.",
    },
  }),
};

export type EngineSettings = PlannerSettings & ValuesOf<typeof ENGINE_SETTINGS> & { readonly keyring: Keyring };

export const DEFAULT_ENGINE_SETTINGS: EngineSettings = {
  ...DEFAULT_PLANNER_SETTINGS,
  ...defaultsOf(ENGINE_SETTINGS),
  keyring: new Keyring(),
};
