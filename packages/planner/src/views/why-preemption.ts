// What `why` says of preemption, to the job that waits and to its victims' jobs.
import { counted, countedDoing } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { PendingGroup } from '../placement/pending-group.js';
import { REASONS, staysWithinReservation } from '../placement/preemption/grounds.js';
import type { Ledger } from '../placement/preemption/ledger.js';
import type { Bar } from '../placement/preemption/preemptors.js';
import { jobsOpenTo, ledgerFor } from '../placement/preemption/search.js';
import { countDown, disruptionBudgetOf, hasPreemptibleTasks } from '../placement/preemption/victims.js';
import { listed } from './wording.js';

const MAX_TOLD = 3;
/** A job that waits for nothing is told of a victim for this long. */
const RECENT_MS = 10 * 60_000;

/** `group` is the job's largest that waits. */
export function preemptionReasons(owners: Owners, job: Job, group: PendingGroup | undefined): string[] {
  const { preemptions } = owners;
  const own = [...preemptions.all].filter(({ record, task }) => record.jobId === job.id && !task);
  const underWay = own.slice(0, MAX_TOLD).map((preemption) => {
    const { instance, hostname, reason, victims } = preemption.record.entry;
    const left = preemptions.liveVictims([preemption]).length;
    const whom = `${listed(victims.map(({ taskId }) => taskId))} on ${hostname}`;
    const grounds = reason === 'priority' ? 'by its priority' : "to reclaim its pool's reservation";
    const awaited = left > 0 ? `${counted(left, 'task')} to end` : 'Mesos to offer the room';
    return `Instance ${instance} has preempted ${whom} ${grounds}, and waits for ${awaited}.`;
  });
  if (own.length > MAX_TOLD)
    underWay.push(`${countedDoing(own.length - MAX_TOLD, 'other instance', 'has', 'have')} too.`);
  const lacksRoom = group?.state === 'queued' && group.pending.size > group.preempting.size;
  return lacksRoom ? [...underWay, ...obstacles(owners, group)] : underWay;
}

function obstacles(owners: Owners, group: PendingGroup): string[] {
  const { context, jobs, preemptors } = owners;
  const mode = context.settings.preemption;
  const ledger = ledgerFor(group, owners);
  const preemptible = [...jobs.byId.values()].filter((job) => hasPreemptibleTasks(job, owners));
  const open = jobsOpenTo(group, preemptible, ledger, mode);
  if (open.length === 0) {
    const missed = jobsOpenTo(group, preemptible, ledger, 'all').map(({ name }) => name);
    if (missed.length > 0)
      return [`It may not preempt ${listed(missed)}, since the setting \`preemption\` is ${mode}.`];
    return mode === 'off' ? [] : [`It may preempt nothing: ${lackOfGrounds(owners, group, ledger)}.`];
  }
  const bar = preemptors.barOn(group);
  if (bar) return barText(owners, bar);
  const spared = open.slice(0, MAX_TOLD).flatMap((job) => protectionOf(owners, job) ?? []);
  const names = listed(open.map(({ name }) => name));
  return [`It may preempt tasks of ${names}, but only where those on one agent make enough room for it.`, ...spared];
}

function lackOfGrounds({ context }: Owners, group: PendingGroup, ledger: Ledger): string {
  const { pool, policy } = group.job;
  const reserving = pool.lineage.filter((one) => one.reservesFor(group.template.need));
  const passed = reserving.find((one) => !staysWithinReservation(one, group, ledger));
  const ofReclaim = passed
    ? `another task would take the pool ${passed.name} past its reservation`
    : reserving.length === 0
      ? `the pool ${pool.name} has no reservation for it`
      : 'no pool that borrows runs a preemptible task';
  const ofPriority = `no preemptible task of the pool ${pool.name} has a priority below ${policy.priority}`;
  return REASONS[context.settings.preemption]
    .map((reason) => (reason === 'priority' ? ofPriority : ofReclaim))
    .join(', and ');
}

function barText({ context: { nowMs, settings } }: Owners, bar: Bar): string[] {
  const seconds = 'untilMs' in bar ? Math.ceil((bar.untilMs - nowMs) / 1000) : 0;
  switch (bar.cause) {
    case 'too-soon':
      return [`It may preempt in ${seconds} s, once it has found no room for ${settings.preemptAfterMs / 1000} s.`];
    case 'lost':
      return [`It preempts nothing for another ${seconds} s, since the room of its last victims never came to it.`];
    case 'reconciling':
      return ['It preempts nothing until Mesos has told the state of every task.'];
    case 'rate':
      return [
        `It preempts nothing for now, since \`preemptionsPerMinute\` (${settings.preemptionsPerMinute}) is used up.`,
      ];
    case 'off':
    case 'halted':
      return [];
  }
}

function protectionOf(owners: Owners, job: Job): string | undefined {
  const { maxUnavailable, minRuntimeMs } = job.policy.disruption;
  if (disruptionBudgetOf(job, owners) === 0) {
    const down = countedDoing(countDown(job, owners), 'instance', 'is', 'are');
    return `${job.name} can lose no task: its disruption.maxUnavailable is ${maxUnavailable}, and ${down} down.`;
  }
  if (minRuntimeMs === 0) return undefined;
  return `${job.name} keeps each task for its disruption.minRuntime of ${minRuntimeMs / 1000} s.`;
}

export function victimRemarks({ context }: Owners, job: Job, isWaiting: boolean): string[] {
  const last = job.record.lastPreempted;
  const ageMs = context.nowMs - (last?.atMs ?? 0);
  if (!last || (ageMs > RECENT_MS && !isWaiting)) return [];
  const cost = job.kind === 'batch' ? 'spends no retry' : 'counts as no failure';
  const when = `${Math.max(0, Math.round(ageMs / 1000))} s ago`;
  return [
    `${last.taskId} was preempted for ${last.forJob} ${when}, which ${cost}. \`paceline preemptions ${job.name}\` lists all.`,
  ];
}
