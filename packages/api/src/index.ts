// This loads no library, so that the CLI starts quickly and the console stays small.
export * from './client.js';
export * from './problems.js';
export * from './routes/agents.js';
export * from './routes/fleet.js';
export * from './routes/index.js';
export * from './routes/jobs.js';
export * from './routes/recovery.js';
export * from './routes/scheduler.js';
export * from './routes/streams.js';
export * from './routes/tasks.js';
export type { Route } from './routes/route.js';
export type * from './shapes/cluster.js';
export type { Page, ProblemBody } from './shapes/common.js';
export type * from './shapes/jobs.js';
export * from './vocabulary.js';
export * from './wording.js';
