import type { SchedulerEvent, UpdateBatch } from '@paceline/mesos/codec';
import type { Call } from '@paceline/planner';
import { COUNTERS, type Counters } from './metrics.js';

export function newCounters(): Counters {
  const fields = Object.values(COUNTERS).flatMap((row) => ('field' in row ? row.field : Object.values(row.results)));
  return { ...Object.fromEntries(fields.map((field) => [field, 0])), updates: new Map() } as Counters;
}

export function countUpdates({ updates: counts }: Counters, { reports }: UpdateBatch): void {
  for (let start = 0, end = 0; start < reports.length; start = end) {
    while (reports[end] === reports[start]) end++;
    const state = reports[start]?.state ?? 'unrecognised';
    counts.set(state, (counts.get(state) ?? 0) + end - start);
  }
}

export function countEvent(counters: Counters, event: SchedulerEvent): void {
  if (event.type === 'offers') counters.offers += event.offers.length;
  else if (event.type === 'rescind') counters.rescinds++;
  else if (event.type === 'agent-lost') counters.lostAgents++;
  else if (event.type === 'executor-lost') counters.lostExecutors++;
  else if (event.type === 'message') counters.executorMessages++;
}

export function countCall(counters: Counters, { message, launch }: Call, wasAnswered: boolean): void {
  if (launch) {
    counters[wasAnswered ? 'launchCalls' : 'failedLaunchCalls']++;
    if (wasAnswered) counters.tasksLaunched += launch.taskCount;
  } else if (message.type === 'kill') {
    counters[wasAnswered ? 'killCalls' : 'failedKillCalls']++;
  } else if (message.type === 'decline') {
    if (wasAnswered) counters.offersDeclined += message.offerIds.length;
    else counters.failedDeclineCalls++;
  }
}
