// Whether a job file may be submitted at all.
import { needsReservation, policyOf, type JobFile, type JobSpec } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import { noSuchPoolText } from '../pools/checks.js';
import { Refusal } from '../records/refusal.js';
import type { Dependencies } from './dependencies/dependencies.js';
import { checkGangCount } from './gang-size.js';
import type { WorkloadNeeds } from './needs.js';
import { checkMayBecomeTemplate, checkNameIsFree } from './schedules/admission.js';
import { checkSecrets } from './secret-uses.js';
import type { ServicePorts } from './service-ports.js';
import { checkVolumesStay } from './volume-changes.js';

export const MAX_JOBS = 100_000;

/** Returns the file as a spec. One without `instances` keeps the job's count. */
export function admitFile(
  needs: WorkloadNeeds & { readonly servicePorts: ServicePorts; readonly dependencies: Dependencies },
  file: JobFile,
): JobSpec {
  const job = needs.jobs.byName.get(file.name);
  const spec = { ...file, instances: file.instances ?? job?.spec.instances ?? (file.kind === 'daemon' ? 0 : 1) };
  checkNameIsFree(needs, spec.name);
  const { role, pool } = policyOf(spec);
  checkRole(needs, role);
  if (needsReservation(spec)) checkHasReservations(needs, role);
  const unfit = findUnfitPool(needs, pool);
  if (unfit) throw new Refusal('unknown-pool', `${unfit.cause} ${unfit.remedy}`);
  if (job) checkNotDeleting(job);
  if (job && spec.kind !== job.kind) {
    const remedy = 'Delete it first, or choose another name.';
    throw new Refusal('wrong-kind', `Job ${job.name} is of kind ${job.kind}, which cannot change. ${remedy}`);
  }
  checkMayBecomeTemplate(needs, job, spec);
  if (!job && needs.jobs.byName.size >= MAX_JOBS) {
    throw new Refusal('too-many-jobs', `The scheduler holds its limit of ${MAX_JOBS} jobs. Delete some first.`);
  }
  checkGangCount(spec);
  checkVolumesStay(needs, spec);
  checkSecrets(needs, spec, `Job ${spec.name}`);
  needs.dependencies.checkNoCycle(spec, `Job ${spec.name}`);
  needs.servicePorts.check(spec);
  return spec;
}

export function checkNotDeleting(job: Job): void {
  if (job.record.goal !== 'delete') return;
  throw new Refusal('job-deleting', `Job ${job.name} is being deleted. Wait until its tasks have ended.`);
}

/** In words, why no job can live in the pool. */
export function findUnfitPool({ pools }: WorkloadNeeds, name: string): { cause: string; remedy: string } | undefined {
  let leaf = pools.byName.get(name);
  if (!leaf) return { cause: noSuchPoolText(pools, name), remedy: 'Create the pool first, or name another.' };
  if (leaf.children.size === 0) return undefined;
  for (let [child] = leaf.children; child; [child] = child.children) leaf = child;
  const cause = `The pool ${name} has children, and jobs live only in pools without any.`;
  return { cause, remedy: `Name a pool below it, such as ${leaf.name}.` };
}

export function checkHasOutcomes({ kind, name }: Job): void {
  if (kind === 'batch') return;
  const cause = `Only a batch job has instances that have failed for good, and ${name} is a service.`;
  throw new Refusal('wrong-kind', `${cause} To give it new tasks, restart it or one of its instances.`);
}

export function checkRole({ context }: WorkloadNeeds, role: string | undefined): void {
  const { roles } = context.settings;
  if (role === undefined || roles.includes(role)) return;
  const remedy = `Use one of its roles (${roles.join(', ')}), or start it with --role ${role}.`;
  throw new Refusal('unknown-role', `The scheduler gets no offers for the role "${role}". ${remedy}`);
}

function checkHasReservations({ context }: WorkloadNeeds, role: string | undefined): void {
  if ((role === undefined ? context.settings.roles : [role]).some((one) => one !== '*')) return;
  const cause = 'The job has "reservations: reserved", but its only role is "*", for which nothing can be reserved.';
  const remedy = 'Give the scheduler the role of the reservation with --role, and name it in the job\'s "role".';
  throw new Refusal('unknown-role', `${cause} ${remedy}`);
}
