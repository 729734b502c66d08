// A stray is a task that Mesos holds for us and the store does not know.
import type { Fate } from '@paceline/core';
import type { StatusUpdate, TaskAddress } from '@paceline/mesos/codec';
import type { State } from '../state.js';

/** Late news of a task that has ended looks like a stray, so the master is asked again after this time. */
const SECOND_LOOK_MS = 1000;
/** Further ones are found by a later reconciliation. */
const MAX_STRAYS = 1_000_000;

export interface Stray extends TaskAddress {
  readonly secondLookAtMs: number;
}

export function noteStray(state: State, { taskId, agentId, reason }: StatusUpdate, fate: Fate): void {
  const { strays, strayKills, nowMs } = state;
  let stray = strays.get(taskId);
  if (fate !== 'live') {
    forgetStray(state, taskId);
    return;
  }
  if (!stray) {
    if (strays.size >= MAX_STRAYS) return;
    strays.set(taskId, (stray = { taskId, agentId, secondLookAtMs: nowMs + SECOND_LOOK_MS }));
    strayKills.add(stray);
  }
  if (reason === 'REASON_RECONCILIATION' && nowMs >= stray.secondLookAtMs) strayKills.markDue(stray);
  else if (strayKills.has(stray)) state.reconciler.ask(stray, stray.secondLookAtMs);
}

export function forgetStray({ strays, strayKills, kills }: State, taskId: string): void {
  const stray = strays.get(taskId);
  if (!stray) return;
  strays.delete(taskId);
  kills.forget(taskId);
  // One that we killed goes on counting towards the threshold.
  if (strayKills.has(stray)) strayKills.forget(stray);
}

export function killStrays(state: State): void {
  const { strayKills, nowMs } = state;
  if (strayKills.judge(nowMs, (count) => count > state.settings.confirmAboveTasks)) {
    const cause = `Mesos runs ${strayKills.size} tasks that the store does not know, so they are not being killed.`;
    const remedy = 'Check that this is the right store. To kill them, run `paceline recovery confirm`.';
    state.warn('kills-paused', `${cause} ${remedy}`);
  }
  if (state.isHeld || !state.subscription) strayKills.nextDueAtMs = Infinity;
  else for (const stray of strayKills.take(nowMs)) state.kills.kill(stray, nowMs);
}
