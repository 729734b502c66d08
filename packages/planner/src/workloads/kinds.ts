import type { Job } from '../jobs/job.js';
import { batch } from './batch.js';
import { daemon } from './daemon.js';
import { asGang } from './gang.js';
import { service } from './service.js';
import type { Workload } from './workload.js';

const WORKLOADS: Readonly<Record<Job['kind'], Workload>> = { service, batch, daemon };
const GANGS = { service: asGang(service), batch: asGang(batch) };

/** A surge from before the job had volumes ends too. */
const withVolumes: Workload = {
  ...service,
  reconcile: (situation) => service.reconcile({ ...situation, wantsSurge: false }),
};

export function workloadOf({ kind, isService, policy }: Job): Workload {
  if (policy.persistentVolumes) return withVolumes;
  return policy.gang ? GANGS[isService ? 'service' : 'batch'] : WORKLOADS[kind];
}
