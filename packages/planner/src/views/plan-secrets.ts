// What a plan says of the job's stored secrets.
import { policyOf, type JobSpec } from '@paceline/jobspec';
import type { Owners } from '../events/owners.js';
import { nameListsOf } from '../secrets/names.js';
import { listed } from './wording.js';

/** Each sentence starts with a space. */
export function secretsText({ jobs, secrets }: Owners, spec: JobSpec): string {
  const names = [...new Set(nameListsOf(spec).flat())];
  if (names.length === 0) return '';
  const { pool } = policyOf(spec);
  const shut = names.filter((name) => {
    const value = secrets.currentValue(pool, name);
    return !value || !secrets.isReadable(value);
  });
  const isMove = (jobs.byName.get(spec.name)?.pool.name ?? pool) !== pool;
  const ofMove = isMove ? ` Only tasks that are launched from then on get the secrets of ${pool}.` : '';
  const ofKeys = ` The leader's keys do not open ${listed(shut)}, and a launch that needs such a secret waits.`;
  return shut.length > 0 ? ofMove + ofKeys : ofMove;
}
