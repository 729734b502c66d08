import type { Controls } from '../../controls/controls.js';
import type { Context } from '../../records/context.js';
import type { SchedulerRecord } from '../../records/stored.js';

const MINUTE_MS = 60_000;

interface Needs {
  readonly context: Context;
  readonly controls: Controls;
}

/** They are stored, so that a takeover does not start the minute afresh. */
function recentVictims({ context: { nowMs }, controls }: Needs): NonNullable<SchedulerRecord['recentVictims']> {
  // One that is far ahead was counted by a clock that has since been set back.
  return controls.record.recentVictims?.filter(({ atMs }) => Math.abs(nowMs - atMs) < MINUTE_MS) ?? [];
}

/** How many more tasks `preemptionsPerMinute` lets be preempted now. */
export function countVictimsLeft(needs: Needs): number {
  const taken = recentVictims(needs).reduce((sum, { count }) => sum + count, 0);
  return Math.max(0, needs.context.settings.preemptionsPerMinute - taken);
}

/** The victims of one second are counted together, at the time of the last. */
export function noteVictims(needs: Needs, count: number): void {
  const { nowMs } = needs.context;
  const recent = recentVictims(needs);
  const last = recent.find(({ atMs }) => Math.floor(atMs / 1000) === Math.floor(nowMs / 1000));
  const others = recent.filter((one) => one !== last);
  needs.controls.save({ recentVictims: [...others, { atMs: nowMs, count: count + (last?.count ?? 0) }] });
}
