// What the dialogs that change a job share: the scheduler's plan, and the headers that hold the change to it.
import { ApiError, type ApiRequest, type JobView, type Plan } from '@paceline/api';
import type { VNode } from 'preact';
import { Notice } from '../../ui/parts.js';
import { Changes } from './changes.js';

type Seen = Pick<JobView, 'name' | 'etag'>;

const RERUNS = ['all', 'unfinished'] as const;

/** The change is refused if somebody else has changed the job first, and is made once however often it is sent. */
export function asSeen({ name, etag }: Seen, key: string): Pick<ApiRequest<'startJob'>, 'name' | 'headers'> {
  return { name, headers: { 'if-match': `"${etag}"`, 'idempotency-key': key } };
}

/** `etag` is the one that the change will name, or undefined for a new job. */
export async function previewOf(planning: Promise<Plan>, etag: string | undefined): Promise<VNode> {
  try {
    const plan = await planning;
    if (plan.etag !== etag)
      return <Notice tone="warn">The job has changed since this was opened. Cancel, and look again.</Notice>;
    return (
      <>
        <p>{plan.summary}</p>
        {plan.changes.length > 0 && <Changes of={plan.changes} />}
      </>
    );
  } catch (error) {
    // A refusal is the plan's answer, and no sign that the scheduler is out of reach.
    if (!(error instanceof ApiError) || error.mayPass) throw error;
    return <Notice tone="warn">{error.message}</Notice>;
  }
}

export function RerunField(): VNode {
  return (
    <label class="field">
      Rerun
      <select name="rerun">
        <option value="">No choice made</option>
        <option value="unfinished">Unfinished: what has not succeeded</option>
        <option value="all">All: every instance, as a new execution</option>
      </select>
    </label>
  );
}

export function rerunOf(fields: FormData): (typeof RERUNS)[number] | undefined {
  return RERUNS.find((rerun) => rerun === fields.get('rerun'));
}
