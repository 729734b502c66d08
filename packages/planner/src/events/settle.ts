import { required } from '../records/assert.js';
import { reconcileDirty } from '../workloads/instances.js';
import { reviewChangedAgents } from './agents.js';
import type { Owners } from './owners.js';
import { fireTimer } from './timers.js';

/** Draws the conclusions from what has happened, short of sweeping and placing. Events only mark what they touched. */
export function settle(owners: Owners): void {
  const { timers, nowMs, settings } = owners.context;
  reconcileDirty(owners);
  for (let left = settings.instancesPerTurn; left > 0 && timers.nextDueAtMs <= nowMs; left--) {
    fireTimer(owners, required(timers.takeDue(nowMs), 'a timer'));
  }
  reviewChangedAgents(owners);
  owners.doubts.giveUpDue();
  owners.strays.killDue();
  owners.reviewer.reviewDirty();
}
