export {
  Refusal,
  type Commands,
  type JobRequest,
  type RefusalCode,
  type Rerun,
  type SubmitRequest,
} from './commands.js';
export type { Notice } from './notices.js';
export type { Call, Step } from './outbox.js';
export { Planner } from './planner.js';
export type * from './records.js';
export { resetFrameworkWrites, setFrameworkIdWrites } from './recovery/repairs.js';
export { resourcesView } from './reports/agents.js';
export { taskView } from './reports/tasks.js';
export { DEFAULT_PLANNER_SETTINGS, type PlannerSettings } from './settings.js';
export type { Build } from './tasks/launches.js';
export type * from './views.js';
