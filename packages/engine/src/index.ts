export { systemClock } from './clock.js';
export type { EngineOptions } from './context.js';
export { Engine } from './engine.js';
export * from './metrics.js';
export * from './ports.js';
export type { Prober } from './probing.js';
export * from './reports.js';
export { Keyring, type SecretKey } from './secrets/keyring.js';
export { DEFAULT_ENGINE_SETTINGS, type EngineSettings } from './settings.js';
