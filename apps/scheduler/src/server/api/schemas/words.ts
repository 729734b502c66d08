// The words that the API's filters take. The clients offer them too, so importing this file loads nothing.
import type { TaskState } from '@paceline/core';
import type { ApiEvent } from './index.js';

export const TASK_STATES = [
  'launched',
  'starting',
  'running',
  'killing',
  'succeeded',
  'failed',
  'killed',
  'lost',
  'unreachable',
] as const satisfies TaskState[];

export const EVENT_TYPES = ['task', 'host', 'job', 'subscription', 'fleet'] as const satisfies ApiEvent['type'][];
