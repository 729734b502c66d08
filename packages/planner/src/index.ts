export { Refusal, type Commands, type JobRequest, type RefusalCode, type SubmitRequest } from './commands.js';
export type { Notice } from './notices.js';
export type * from './records.js';
export { DEFAULT_PLANNER_SETTINGS, type PlannerSettings } from './settings.js';
export type * from './views.js';
