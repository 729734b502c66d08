// Everything that a row of the table is handed to describe its request and response.
export { z } from 'zod';
export * from './cluster.js';
export * from './common.js';
export * from './jobs.js';
export * from './log.js';
export * from './pools.js';
export * from './reads.js';
export * from './requests.js';
export * from './sandboxes.js';
export * from './schedules.js';
export * from './secrets.js';
export * from './volumes.js';
