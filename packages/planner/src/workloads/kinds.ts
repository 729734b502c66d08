import type { Job } from '../jobs/job.js';
import { batch } from './batch.js';
import { daemon } from './daemon.js';
import { service } from './service.js';
import type { Workload } from './workload.js';

export const WORKLOADS: Readonly<Record<Job['kind'], Workload>> = { service, batch, daemon };
