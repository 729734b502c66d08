import { Refusal } from '../commands.js';
import { changeGates } from '../fleet.js';
import type { State } from '../state.js';

/** Agents that have not returned after a master failover can keep their tasks unanswered for ten minutes. */
const RECONCILE_PATIENCE_MS = 60_000;

export function subscribeRestored(state: State): void {
  if (!state.isHeld) throw new Refusal('not-restored', 'This store was not restored, so it subscribes by itself.');
  state.scheduler = { ...state.scheduler, restore: 'held' };
}

export function confirmRecovery(state: State): void {
  if (state.isHeld) {
    checkReconciled(state);
    state.listedPorts = undefined;
    state.runs.passUnseen();
    changeGates(state, { restore: undefined });
  }
  state.doubts.confirm();
  state.strayKills.confirm();
}

function checkReconciled({ scheduler, subscription, reconciler, listedPorts, nowMs }: State): void {
  if (scheduler.restore === 'waiting') {
    throw new Refusal('not-reconciled', 'The restored store has not seen Mesos. Run `paceline recovery subscribe`.');
  }
  if (!subscription) throw new Refusal('not-reconciled', 'The scheduler is not subscribed yet. Try again once it is.');
  const sinceMs = nowMs - subscription.sinceMs;
  if (sinceMs < 1000 || !listedPorts || (reconciler.unanswered > 0 && sinceMs < RECONCILE_PATIENCE_MS)) {
    throw new Refusal('not-reconciled', 'Mesos has not answered for every task yet. Try again in a moment.');
  }
}
