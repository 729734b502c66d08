// Hands each event of the master's stream to its owner. Updates come apart, in batches.
import type { SchedulerEvent } from '@paceline/mesos/codec';
import type { Owners } from './owners.js';

export function handleEvent(owners: Owners, event: SchedulerEvent): void {
  const { homes } = owners.placement;
  if (event.type === 'offers')
    for (const offer of owners.offers.add(event.offers, event.hasMore === true)) homes.noteOffer(offer);
  else if (event.type === 'operation-update') homes.operations.noteFeedback(event.update);
  else if (event.type === 'rescind') owners.launches.rescind(event.offerId);
  else if (event.type === 'inverse-offers') for (const offer of event.offers) owners.maintenance.addInverseOffer(offer);
  else if (event.type === 'rescind-inverse-offer') owners.maintenance.rescindInverseOffer(event.offerId);
  else if (event.type === 'agent-lost') owners.cluster.directory.noteGone(event.agentId);
  else if (event.type === 'subscribed') beginSubscription(owners, event.frameworkId, event.masterRegion);
}

function beginSubscription(owners: Owners, frameworkId: string, region: string | undefined): void {
  const { context, controls, cluster, offers, jobs, tasks, doubts } = owners;
  if (controls.subscription) endSubscription(owners);
  cluster.setMasterRegion(region);
  controls.noteSubscribed(frameworkId, tasks.liveCount + doubts.safeguard.size);
  offers.demand.subscribed(context.nowMs);
  owners.reconciliation.start();
  // Nothing can be reserved for `*`.
  if (context.settings.roles.some((role) => role !== '*'))
    context.step.calls.push({ message: { type: 'reconcile-operations', operations: [] } });
  // Rollouts and drains stand still without a subscription.
  for (const job of jobs.byName.values()) if (job.isService) jobs.markDirty(job);
}

export function endSubscription({ controls, launches, offers, placement, maintenance }: Owners): void {
  controls.noteDisconnected();
  launches.noteDisconnected();
  offers.clear();
  placement.index.markAllChanged();
  maintenance.clearInverseOffers();
}
