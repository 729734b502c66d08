// Makes events of what the buffer keeps. An event that nobody wants is never built.
import type { ApiEvent, EventType, TaskView } from '@paceline/api';
import { taskEvent } from '@paceline/core';
import type { StatusUpdate } from '@paceline/mesos/codec';
import { causeInWords, readinessOf, resourcesView, type Views } from '@paceline/planner';
import { parseMemberId, parseTaskId, type ReadinessSpec } from '@paceline/taskbuilder';
import { timeText } from '@paceline/text';
import type { Announcement, Entry, EventBuffer } from './event-buffer.js';
import { frame } from './reader.js';

export interface EventFilter {
  readonly types: readonly EventType[];
  /** With a job, events that belong to no job are left out. */
  readonly job: string | undefined;
}

/** Gathers the events that pass a filter, for one write. */
export interface Outbox extends EventFilter {
  text: string;
}

/** Adds an entry's events with the numbers `first` to `last` to the outboxes that want them. */
export function addFrames(
  outboxes: readonly Outbox[],
  entry: Entry,
  { first, last }: Pick<Entry, 'first' | 'last'>,
  buffer: EventBuffer,
  views: Views | undefined,
): void {
  const takers = outboxes.filter(({ types }) => types.includes(entry.type));
  if (takers.length === 0) return;
  const at = timeText(entry.atMs);
  for (let number = first; number <= last; number++) {
    const { job, build } = eventIn(entry, number - entry.first, views);
    let text: string | undefined;
    for (const outbox of takers) {
      if (outbox.job !== undefined && outbox.job !== job) continue;
      const eventId = buffer.idOf(number);
      outbox.text += text ??= frame(entry.type, Object.assign(build(), { eventId, at }), eventId);
    }
  }
}

/** `build` makes a new object. */
function eventIn(
  entry: Entry,
  index: number,
  views: Views | undefined,
): { job: string | undefined; build: () => ApiEvent } {
  if (entry.type === 'task') {
    const update = entry.items.at(index);
    const job = parseTaskId(parseMemberId(update.taskId).taskId)?.job;
    const build = (): ApiEvent => {
      const hostname = update.agentId === undefined ? undefined : views?.hostnameOf(update.agentId);
      const event = {
        type: 'task',
        job,
        ...taskEvent(update, hostname, entry.atMs),
        mesosMessage: update.message,
        ...readinessIn(update, entry.readinessChecks.get(update.taskId)),
      } as const;
      const end = entry.explainedEnds.get(update.taskId);
      return end && end.mesosState === update.state
        ? { ...event, state: end.state, message: causeInWords(end) }
        : event;
    };
    return { job, build };
  }
  const item = entry.items[index] as Announcement;
  return {
    job: item.type === 'job' ? item.job : undefined,
    build: () => (item.type === 'host' ? { ...item, available: resourcesView(item.available) } : { ...item }),
  };
}

function readinessIn(
  { state, reason, check: result }: StatusUpdate,
  check: ReadinessSpec | undefined,
): Pick<TaskView, 'readiness' | 'readinessFault'> | undefined {
  if (!check || !result || state !== 'TASK_RUNNING') return undefined;
  // In any other update, an empty result may be one from before the first check.
  if (result === 'empty' && reason !== 'REASON_TASK_CHECK_STATUS_UPDATED') return undefined;
  const readiness = readinessOf(result, check);
  return { readiness: readiness.state, readinessFault: readiness.fault };
}
