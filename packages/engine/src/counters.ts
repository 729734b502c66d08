import type { SchedulerEvent } from '@paceline/mesos/codec';
import type { Call } from '@paceline/planner';
import type { Counters } from './reports.js';

export function newCounters(): Counters {
  return {
    launchCalls: 0,
    failedLaunchCalls: 0,
    killCalls: 0,
    failedKillCalls: 0,
    tasksLaunched: 0,
    offersDeclined: 0,
    failedDeclineCalls: 0,
    offers: 0,
    rescinds: 0,
    updates: new Map(),
    updatesFromUnknownAgents: 0,
    acksSent: 0,
    acksFailed: 0,
    acksDeduplicated: 0,
    acksDropped: 0,
    disconnects: 0,
    resubscriptions: 0,
    lostAgents: 0,
    lostExecutors: 0,
    executorMessages: 0,
    commits: 0,
    failedCommits: 0,
    failedBuilds: 0,
  };
}

export function countEvent(counters: Counters, event: SchedulerEvent): void {
  if (event.type === 'update') {
    const state = event.update.state ?? 'unrecognised';
    counters.updates.set(state, (counters.updates.get(state) ?? 0) + 1);
  } else if (event.type === 'offers') counters.offers += event.offers.length;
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
