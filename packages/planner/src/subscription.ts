import type { SchedulerEvent } from '@paceline/mesos/codec';
import { addInverseOffer, rescindInverseOffer } from './maintenance.js';
import { addOffers, rescindOffer } from './offers.js';
import type { State } from './state.js';
import { callOff, settleLaunch } from './tasks/launches.js';
import { withShortMessage } from './tasks/statuses.js';
import { applyUpdate } from './tasks/updates.js';

const TASKS_RECONCILED_PER_MS = 25;
const HEAD_START_MS = 1000;
const LIST_PATIENCE_MS = 500;

export function handleEvent(state: State, event: SchedulerEvent): void {
  if (event.type === 'update') {
    const update = withShortMessage(event.update);
    state.outbox.updates.push(update);
    applyUpdate(state, update);
  } else if (event.type === 'offers') addOffers(state, event.offers, event.hasMore === true);
  else if (event.type === 'rescind') rescindOffer(state, event.offerId);
  else if (event.type === 'inverse-offers') for (const offer of event.offers) addInverseOffer(state, offer);
  else if (event.type === 'rescind-inverse-offer') rescindInverseOffer(state, event.offerId);
  else if (event.type === 'agent-lost') state.cluster.agents.noteGone(event.agentId);
  else if (event.type === 'subscribed') beginSubscription(state, event.frameworkId, event.masterRegion);
}

function beginSubscription(state: State, frameworkId: string, region: string | undefined): void {
  if (state.subscription) endSubscription(state);
  state.cluster.setRegion(region);
  if (frameworkId !== state.scheduler.frameworkId)
    state.scheduler = { ...state.scheduler, frameworkId, isRegistering: undefined };
  state.subscription = { sinceMs: state.nowMs, taskCount: state.liveTaskCount + state.doubts.size };
  state.launchingSinceMs = state.nowMs;
  state.demand.subscribed(state.nowMs);
  reconcileAll(state);
  for (const job of state.jobs.values()) if (job.isService) state.touch(job);
}

/** No call leaves until the next subscription, and by then no earlier ACCEPT can land. */
export function endSubscription(state: State): void {
  const { cluster } = state;
  state.subscription = undefined;
  for (const launch of state.launches.values()) {
    if (launch.phase === 'sent' || launch.phase === 'answered') settleLaunch(state, launch);
    else callOff(state, launch, 'The connection to Mesos was lost before its launch');
  }
  cluster.offers.clear();
  state.supply.clear();
  for (const node of cluster.nodeByInverseOfferId.values()) cluster.setInverseOffer(node, undefined);
}

export function reconcileAll(state: State): void {
  // An ACCEPT may still be on its way, and the master would call its tasks gone.
  const tasks = [...state.tasks.values()].filter((task) => !task.launch);
  // Offers would wait behind a flood of answers, so they get a head start. A held restore has no use for them.
  const roundMs = state.isHeld ? 0 : Math.floor(tasks.length / TASKS_RECONCILED_PER_MS);
  // The master's own list comes first. It may prove the store old, which changes what the absence of a task means.
  const listAtMs = state.nowMs + Math.min(roundMs, HEAD_START_MS);
  state.timers.add(listAtMs, () => state.reconciler.askForAll());
  state.reconciler.startRound([...tasks, ...state.strays.values()], listAtMs + roundMs + LIST_PATIENCE_MS);
  state.reconciledAtMs = state.nowMs;
}
