import { reviewChangedAgents } from './agents.js';
import type { Owners } from './owners.js';
import { fireTimer } from './timers.js';

/** Draws every conclusion from what has happened, short of placing tasks. Events only mark what they touched. */
export function settle(owners: Owners): void {
  const { timers, nowMs } = owners.context;
  for (let timer = timers.takeDue(nowMs); timer; timer = timers.takeDue(nowMs)) fireTimer(owners, timer);
  reviewChangedAgents(owners);
  owners.doubts.giveUpDue();
  owners.strays.killDue();
  owners.reviewer.reviewDirty();
}
