// The choices and limits of requests, which clients offer too.
import type { TaskState } from '@paceline/core';
import type * as jobspec from '@paceline/jobspec';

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

/** The most urgent first. */
export const JOB_CONDITIONS = ['crash-looping', 'update-failed', 'degraded', 'waiting', 'failed', 'well'] as const;
export type JobCondition = (typeof JOB_CONDITIONS)[number];

export const EVENT_TYPES = ['task', 'host', 'job', 'subscription', 'fleet'] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** Importing the value would load the job parser. The compiler keeps the two equal. */
export const MAX_INSTANCES: typeof jobspec.MAX_INSTANCES = 1_000_000;
export const MAX_PAGE_ITEMS = 10_000;
export const MAX_USAGE_PER_PAGE = 1000;
export const MAX_LOG_BYTES = 64 * 1024;

/** The header that names the store that a backup was read from, percent-encoded. */
export const STORE_HEADER = 'paceline-store';
