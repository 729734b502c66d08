// What read-only callers see of jobs.
import { diffJobs, redactJob, type JobSpec } from '@paceline/jobspec';
import type { Plan, Views } from '@paceline/planner';
import type { FastifyRequest } from 'fastify';

export function seesSecrets({ caller }: FastifyRequest): boolean {
  return caller?.access === 'admin';
}

export function shownTo<View extends { readonly spec: JobSpec }>(request: FastifyRequest, view: View): View {
  return seesSecrets(request) ? view : { ...view, spec: redactJob(view.spec) };
}

/** Hidden values count as unchanged. Were they compared, a plan would tell whether a guess at one is right. */
export function redactedPlan(views: Views, spec: JobSpec): Plan {
  const plan = views.plan(spec);
  if (plan.action === 'create') return plan;
  const current = views.job(spec.name).spec;
  const blind = withHiddenValuesOf(current, spec, redactJob(spec)) as JobSpec;
  const { summary, ...rest } = views.plan(blind);
  return {
    ...rest,
    changes: diffJobs(redactJob(current), redactJob(blind)),
    summary: `${summary} Environment values were not compared, which needs an admin token.`,
  };
}

function withHiddenValuesOf(current: unknown, given: unknown, redacted: unknown): unknown {
  if (typeof given !== 'object' || given === null) return given === redacted ? given : (current ?? given);
  const merge = (value: unknown, key: string | number): unknown =>
    withHiddenValuesOf(fieldOf(current, key), value, fieldOf(redacted, key));
  if (Array.isArray(given)) return given.map(merge);
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [key, merge(value, key)]));
}

function fieldOf(holder: unknown, key: string | number): unknown {
  return Object.getOwnPropertyDescriptor(holder ?? {}, key)?.value;
}
