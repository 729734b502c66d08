// Finds the jobs in whatever Cook takes or answers with: a request, a job, or the output of `cs show --json`.
import { isMap, valueAt } from '../../plain-data.js';
import type { Draft } from '../common.js';
import { Fields, type Finding } from '../fields.js';
import { convertJob } from './job.js';

export function convertCook(value: unknown): Draft[] {
  const clusters = valueAt(value, ['clusters']);
  if (isMap(clusters)) {
    const jobs = Object.values(clusters).map((cluster) => valueAt(cluster, ['jobs']));
    return jobs
      .filter(isMap)
      .flatMap((byUuid) => Object.values(byUuid))
      .map((job) => convertJob(job, new Map()));
  }
  const request = new Fields(value);
  if (!request.has('jobs')) return [convertJob(value, new Map())];
  const jobs = request.list('jobs');
  const groups = new Map(request.list('groups').map(findingsOfGroup));
  request.leaveOut('pool', "Cook's pool is a set of agents. Choose them with constraints");
  request.skip('overrideGroupImmutability');
  const shared = request.finish();
  if (jobs.length === 0 && shared.some(({ kind }) => kind === 'invalid'))
    return [{ source: 'the request', findings: shared }];
  return jobs.map((job) => {
    const draft = convertJob(job, groups);
    return { ...draft, findings: [...shared, ...draft.findings] };
  });
}

/** What is wrong with a group holds for every job in it. */
function findingsOfGroup(value: unknown, index: number): [uuid: string, findings: Finding[]] {
  const group = new Fields(value, ['groups', index]);
  const reasons = [
    ['hostPlacement', 'all', 'separate jobs cannot be placed by each other. Use one job with several instances'],
    ['stragglerHandling', 'none', 'slow tasks are not started again. Give them a timeLimit'],
  ] as const;
  for (const [key, harmless, reason] of reasons) {
    if ((group.map(key).text('type') ?? harmless) !== harmless) group.unsupported(key, reason);
    group.map(key).skipAll();
  }
  group.skip('name');
  return [group.text('uuid') ?? '', group.finish()];
}
