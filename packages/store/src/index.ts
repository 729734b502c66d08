export { openStore } from './open.js';
export { checkPostgresUrl } from './postgres/server.js';
export { checkBackup, identifyBackup } from './restore.js';
export type * from './types.js';
export { verifyBackup } from './verify.js';
