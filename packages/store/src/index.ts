export { openStore } from './open.js';
export { checkBackup, identifyBackup } from './restore.js';
export type * from './types.js';
