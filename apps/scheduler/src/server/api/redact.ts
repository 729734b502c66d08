// What read-only callers see of jobs.
import { redactJob, type JobSpec } from '@paceline/jobspec';
import type { FastifyRequest } from 'fastify';

export function seesSecrets({ caller }: FastifyRequest): boolean {
  return caller?.access === 'admin';
}

export function shownTo<View extends { readonly spec: JobSpec }>(request: FastifyRequest, view: View): View {
  return seesSecrets(request) ? view : { ...view, spec: redactJob(view.spec) };
}
