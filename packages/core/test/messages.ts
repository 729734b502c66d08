import { decodeEvent, v1 } from '@paceline/mesos/codec';
import { recordedEventBytes } from '@paceline/testkit/recordings';

export const scalar = (name, value, more = {}) => ({ name, type: 'SCALAR', scalar: { value }, ...more });
export const ports = (begin, end) => ({ name: 'ports', type: 'RANGES', ranges: { range: [{ begin, end }] } });

/** An offer as it comes in an event. */
export function received(id, agentId, resources = [scalar('cpus', 1)], more = {}) {
  const ids = { id: { value: id }, framework_id: { value: 'F1' }, agent_id: { value: agentId } };
  const message = v1.Offer.fromObject({ ...ids, hostname: 'host', resources, ...more });
  return { message, bytes: v1.Offer.encode(message).finish() };
}

/** A status update as it comes in an event, so that what is left out here is absent on the wire. */
export function update(taskId, state, more = {}) {
  const status = { task_id: { value: taskId }, state, ...more };
  const event = v1.scheduler.Event.fromObject({ type: 'UPDATE', update: { status } });
  return decodeEvent(v1.scheduler.Event.encode(event).finish()).update;
}

export const recordedEvents = (name) => recordedEventBytes(name).map((bytes) => decodeEvent(bytes));

/** Asks `take` whenever `source` says that it is due, and returns each result with its time. */
export function runUntil(source, take, fromMs, untilMs) {
  const taken = [];
  for (let nowMs = Math.max(fromMs, source.nextDueAtMs); nowMs <= untilMs;) {
    for (const call of take(nowMs)) taken.push({ atMs: nowMs, ...call });
    nowMs = Math.max(nowMs + 1, source.nextDueAtMs);
  }
  return taken;
}
