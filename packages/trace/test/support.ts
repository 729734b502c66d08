import { Findings, openTrace } from '../src/index.js';

export async function readAll(...paths) {
  const trace = await openTrace(paths);
  const findings = new Findings();
  const events = [];
  for await (const event of trace.events(findings)) events.push(event);
  return { events, notes: findings.notes, leftOut: Object.fromEntries(findings.leftOut) };
}

/** How many agents, jobs or tasks the events of each type or outcome name. */
export function countEvents(events) {
  const counts = {};
  for (const event of events) {
    const key = event.outcome ?? event.type;
    counts[key] = (counts[key] ?? 0) + (event.agents?.length ?? event.instances?.length ?? 1);
  }
  return counts;
}
