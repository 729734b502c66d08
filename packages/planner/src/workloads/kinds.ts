import type { Job } from '../jobs/job.js';
import { batch } from './batch.js';
import { daemon } from './daemon.js';
import { asGang } from './gang.js';
import { service } from './service.js';
import type { Workload } from './workload.js';

const WORKLOADS: Readonly<Record<Job['kind'], Workload>> = { service, batch, daemon };
const GANGS = { service: asGang(service), batch: asGang(batch) };

export function workloadOf({ kind, isService, policy }: Job): Workload {
  return policy.gang ? GANGS[isService ? 'service' : 'batch'] : WORKLOADS[kind];
}
