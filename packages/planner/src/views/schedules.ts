// What users see of a template: its firings, why it fires or not, and what a change would do to it.
import type { Explanation, Plan, ScheduleView } from '@paceline/api';
import { calendarOf, policyOf, zonedTimeText, type JobSpec, type SchedulePolicy } from '@paceline/jobspec';
import { counted } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { ScheduleRecord } from '../records/schedules.js';
import { childrenUnderWay } from '../workloads/schedules/children.js';
import { recordAfterEdit } from '../workloads/schedules/record.js';

const SHOWN_TIMES = 5;
const PLANNED_TIMES = 3;

function timesAfter(policy: SchedulePolicy, record: ScheduleRecord, fromMs: number, count: number): string[] {
  const calendar = calendarOf(policy, record.setAtMs);
  const times: string[] = [];
  for (let atMs = calendar.after(fromMs); atMs < Infinity && times.length < count; atMs = calendar.after(atMs))
    times.push(zonedTimeText(policy.timeZone, atMs));
  return times;
}

export function nextFiringOf({ schedules }: Owners, job: Job): string | undefined {
  const atMs = schedules.mayFire(job) ? schedules.nextAtMs(job) : Infinity;
  return atMs === Infinity ? undefined : zonedTimeText(job.policy.schedule?.timeZone ?? 'UTC', atMs);
}

export function scheduleView({ jobs, tasks, schedules }: Owners, job: Job): ScheduleView | undefined {
  const [policy, record] = [job.policy.schedule, job.record.schedule];
  if (!policy || !record) return undefined;
  const { timeZone, overlap } = policy;
  const { waiting, totals, lastAtMs } = record;
  const past = record.past.toReversed().map(({ atMs, ...firing }) => {
    const child = jobs.byName.get(firing.child ?? '');
    return { at: zonedTimeText(timeZone, atMs), ...firing, status: child && tasks.of(child).status };
  });
  return {
    timeZone,
    overlap,
    next: schedules.mayFire(job) ? timesAfter(policy, record, lastAtMs, SHOWN_TIMES) : [],
    waiting: waiting && { at: zonedTimeText(timeZone, waiting.atMs), child: waiting.child },
    past,
    ...totals,
  };
}

export function explainTemplate(owners: Owners, job: Job): Pick<Explanation, 'waiting' | 'reasons'> {
  const { name, record, spec } = job;
  const underWay = childrenUnderWay(owners, job);
  const [first] = underWay;
  const ofChildren = first
    ? [`Children that have not finished: ${underWay.length}. \`paceline why ${first.name}\` tells of the oldest.`]
    : [];
  const because = (waiting: boolean, reason: string): ReturnType<typeof explainTemplate> => ({
    waiting,
    reasons: [reason, ...ofChildren],
  });
  if (record.goal === 'delete') return because(true, 'The job is being deleted, and goes once its children have.');
  if (record.goal === 'stop')
    return because(false, `The schedule is suspended. \`paceline start ${name}\` resumes it.`);
  if (spec.instances === 0)
    return because(false, `Nothing fires with 0 instances. \`paceline scale ${name} 1\` ends that.`);
  if (owners.controls.isHeld)
    return because(true, 'The store was restored or proved old, and nothing fires until `paceline recovery confirm`.');
  const waiting = record.schedule?.waiting;
  if (waiting) return because(true, `${waiting.child} is created once the earlier children have ended.`);
  const next = nextFiringOf(owners, job);
  if (next === undefined) return because(false, untimedText(spec));
  if (first && owners.schedules.nextAtMs(job) <= owners.schedules.nowMs)
    return because(true, `It is catching up, and the time ${next} fires once the earlier children have ended.`);
  const isSkipped = owners.schedules.admission(job).outcome === 'skipped';
  return because(
    false,
    `It fires next at ${next}${isSkipped ? ', or skips that time if no child has ended by then' : ''}.`,
  );
}

function untimedText({ name, schedule }: JobSpec): string {
  return schedule?.on === 'after'
    ? 'It fires whenever the jobs in "after" have all run anew.'
    : `It fires only by \`paceline trigger ${name}\`.`;
}

/** The part of a plan that differs for a spec with a schedule. */
export function planTemplate(
  { schedules: { nowMs } }: Owners,
  job: Job | undefined,
  spec: JobSpec,
  { action, resumes }: { readonly action: Plan['action']; readonly resumes: boolean },
): Pick<Plan, 'instances' | 'summary'> {
  const { schedule: policy } = policyOf(spec);
  const record = recordAfterEdit(job?.record.schedule, job?.policy.schedule, policy, nowMs);
  const times = policy ? timesAfter(policy, record, Math.max(record.lastAtMs, nowMs), PLANNED_TIMES) : [];
  const each = `Each firing creates a batch job with ${counted(spec.instances, 'instance')}.`;
  let change = `${job ? 'Makes it' : 'Creates it as'} a template, which runs no task of its own. ${each}`;
  if (job?.isTemplate) change = `${each} The children that exist stay as they are.`;
  if (action === 'none' || action === 'resume') change = 'The spec is unchanged.';
  let outlook =
    times.length > 0 ? `It fires next at ${times.join(', ')} (${policy?.timeZone ?? ''}).` : untimedText(spec);
  if (spec.instances === 0) outlook = 'Nothing fires with 0 instances.';
  if (job && job.record.goal !== 'run' && !resumes) outlook = 'It stays stopped, so nothing fires.';
  return { instances: { start: 0, replace: 0, stop: 0, keep: 0 }, summary: `${change} ${outlook}` };
}
