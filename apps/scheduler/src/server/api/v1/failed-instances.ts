// Lists a batch job's instances that failed for good. Nothing is kept for this until somebody asks.
import type { CheckedRequest, FailedInstancesView } from '@paceline/api';
import { taskView, type FailedInstances } from '@paceline/planner';
import type { ApiContext } from '../context.js';
import { surveyFailures, type Survey } from './failure-survey.js';

export type FailuresQuery = CheckedRequest<'listFailedInstances'>['query'];

interface Kept extends Pick<FailedInstances, 'revision' | 'failed'> {
  readonly survey: Promise<Survey>;
  /** Until then it is used even if more instances have failed. */
  restsUntilMs: number;
  readonly expiry: NodeJS.Timeout;
}

/** Callers who poll a job that keeps failing have it surveyed for about a tenth of the time. */
const REST_FACTOR = 9;
const KEPT_MS = 300_000;
/** One of a million instances takes 9 MB. */
const MAX_KEPT = 8;

/** By job and execution, oldest first. */
const kept = new Map<string, Kept>();

export async function listFailedInstances(
  { engine, store }: ApiContext,
  job: string,
  query: FailuresQuery,
): Promise<FailedInstancesView> {
  const failures = await engine.read((views) => views.failedInstances(job, query.execution));
  const { jobId, execution, executions } = failures;
  const { causes, causeNumbers, runs } = await surveyOf(store, failures);
  const isAskedFor = causes.map(({ id }) => id === (query.cause ?? id));
  const found: number[] = [];
  // One more than the page, to learn whether another follows.
  for (let at = Number(query.after ?? -1) + 1; at < causeNumbers.length && found.length <= query.limit; at++) {
    const number = causeNumbers[at];
    if (number && isAskedFor[number - 1]) found.push(at);
  }
  const items = await Promise.all(
    found.slice(0, query.limit).map(async (instance) => {
      const run = runs[instance];
      const [task] = run ? await store.listTasks({ jobId, instance, beforeRun: run + 1, limit: 1 }) : [];
      const cause = causes[(causeNumbers[instance] ?? 0) - 1]?.cause ?? '';
      return { instance, cause, task: task && task.run === run ? taskView(task) : undefined };
    }),
  );
  const sumOf = (some: typeof causes): number => some.reduce((sum, { instances }) => sum + instances, 0);
  return {
    execution,
    failed: sumOf(causes),
    executions,
    causes: causes.filter(({ instances }) => instances > 0).sort((a, b) => b.instances - a.instances),
    items,
    total: sumOf(causes.filter((_cause, at) => isAskedFor[at])),
    next: found.length > query.limit ? String(found[query.limit - 1]) : undefined,
  };
}

function surveyOf(store: ApiContext['store'], failures: FailedInstances): Promise<Survey> {
  const { jobId, execution, revision, failed } = failures;
  const key = `${jobId} ${execution}`;
  const startedAtMs = performance.now();
  const old = kept.get(key);
  if (old?.revision === revision && (old.failed === failed || startedAtMs < old.restsUntilMs)) return old.survey;

  const survey = surveyFailures(store, failures);
  const expiry = setTimeout(() => forget(key), KEPT_MS).unref();
  const entry: Kept = { revision, failed, survey, restsUntilMs: Infinity, expiry };
  for (const stale of [key, ...[...kept.keys()].slice(0, 1 - MAX_KEPT)]) forget(stale);
  kept.set(key, entry);
  survey.then(
    () => (entry.restsUntilMs = performance.now() + (performance.now() - startedAtMs) * REST_FACTOR),
    () => forget(key),
  );
  return survey;
}

function forget(key: string): void {
  clearTimeout(kept.get(key)?.expiry);
  kept.delete(key);
}
