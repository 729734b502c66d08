// Small tasks can take every cpu as it comes free, and so starve a large one. One agent is then left to empty for it.
import type { Node } from '../model/node.js';
import { addUsage, holdsUsage, noUsage, type Usage } from '../model/usage.js';
import type { State } from '../state.js';
import type { Lane } from './lane.js';

const STARVING_AFTER_MS = 60_000;
const ANY_SIZE = [Infinity, Infinity, Infinity, Infinity];

export interface Earmark {
  readonly lane: Lane;
  readonly node: Node;
  readonly sinceMs: number;
}

/** Work of a higher priority may still use the agent. */
export function isKeptFrom({ earmark }: State, lane: Lane, node: Node): boolean {
  return (
    earmark?.node === node && earmark.lane !== lane && lane.job.policy.priority <= earmark.lane.job.policy.priority
  );
}

export function reviewEarmark(state: State): void {
  const { earmark, queue, nowMs } = state;
  if (earmark) {
    const { lane, node, sinceMs } = earmark;
    if (lane.state === 'queued' && lane.servedAtMs < sinceMs && couldComeFree(node, lane)) return;
    lane.servedAtMs = nowMs;
    state.earmark = undefined;
    state.supply.invalidate(node);
    state.demand.noteNewWork(nowMs);
  }
  const lane = queue.first(ANY_SIZE, ({ servedAtMs }) => queue.servedAtMs > servedAtMs + STARVING_AFTER_MS);
  if (!lane) return;
  let best: Node | undefined;
  for (const node of state.cluster.nodes.values()) {
    if (couldComeFree(node, lane) && (!best || node.used.cpusMilli < best.used.cpusMilli)) best = node;
  }
  if (best) state.earmark = { lane, node: best, sinceMs: nowMs };
  else lane.servedAtMs = nowMs;
}

/** Only our batch tasks are sure to end. */
function couldComeFree(node: Node, { job, template }: Lane): boolean {
  if (node.liveTaskCount <= node.serviceTasks.size || !job.rules.couldTake(node, template)) return false;
  const needed: Usage = noUsage();
  addUsage(needed, template.usage, 1);
  for (const { seat } of node.serviceTasks) if (seat) addUsage(needed, seat.template.usage, 1);
  return holdsUsage(node.whenEmpty(job.policy.role), needed);
}
