export { openStore } from './open.js';
export { checkBackup } from './restore.js';
export type * from './types.js';
