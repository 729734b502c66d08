// Offers that are out, and the filters that withhold what was refused.
import { v1 } from '@paceline/mesos/codec';
import type { Pool } from '../resources/pool.js';
import { EventType, timeInfo } from '../wire/messages.js';
import type { Agent } from './agent.js';
import { markChanged } from './allocation-timer.js';
import type { Cluster } from './cluster.js';
import type { Framework } from './framework.js';
import type { Filter, InverseOffer, Offer } from './offer.js';
import { noteRefused } from './withholding.js';

const DEFAULT_REFUSE_SECONDS = 5;
const MAX_REFUSE_SECONDS = 31_536_000;
const { ACCEPT, DECLINE } = v1.allocator.InverseOfferStatus.Status;

type Filters = v1.Filters.$Properties | null | undefined;

/** The caller decides what becomes of its resources. */
export function removeOffer(cluster: Cluster, offer: Offer): void {
  cluster.offers.delete(offer.id);
  cluster.loadOn(offer.agent).offers.delete(offer);
  cluster.loadOf(offer.framework).offers.delete(offer);
}

export function free(cluster: Cluster, agent: Agent, resources: Pool): void {
  agent.free.giveBack(resources);
  markChanged(cluster, agent);
}

/** Takes an offer back without a word. */
export function withdraw(cluster: Cluster, offer: Offer): void {
  removeOffer(cluster, offer);
  free(cluster, offer.agent, offer.resources);
}

export function rescind(cluster: Cluster, offer: Offer): void {
  withdraw(cluster, offer);
  cluster.books.counts.rescinds++;
  cluster.send(offer.framework, { type: EventType.RESCIND, rescind: { offer_id: { value: offer.id } } });
}

function removeInverseOffer(cluster: Cluster, inverse: InverseOffer): void {
  cluster.inverseOffers.delete(inverse.id);
  cluster.loadOf(inverse.framework).inverseOffers.delete(inverse);
  const load = cluster.loadOn(inverse.agent);
  load.inverseOffers = load.inverseOffers.filter((other) => other !== inverse);
  markChanged(cluster, inverse.agent);
}

export function rescindInverseOffer(cluster: Cluster, inverse: InverseOffer): void {
  removeInverseOffer(cluster, inverse);
  const rescind_inverse_offer = { inverse_offer_id: { value: inverse.id } };
  cluster.send(inverse.framework, { type: EventType.RESCIND_INVERSE_OFFER, rescind_inverse_offer });
}

export function rescindAllOn(cluster: Cluster, agent: Agent): void {
  for (const offer of cluster.loadOn(agent).offers) rescind(cluster, offer);
  for (const inverse of cluster.loadOn(agent).inverseOffers) rescindInverseOffer(cluster, inverse);
}

export function withdrawAllOf(cluster: Cluster, framework: Framework): void {
  for (const offer of cluster.loadOf(framework).offers) withdraw(cluster, offer);
  for (const inverse of cluster.loadOf(framework).inverseOffers) removeInverseOffer(cluster, inverse);
}

export function decline(cluster: Cluster, framework: Framework, offerIds: readonly string[], filters: Filters): void {
  for (const id of offerIds) {
    const offer = cluster.offers.get(id);
    if (offer?.framework !== framework) continue;
    withdraw(cluster, offer);
    noteRefused(cluster, offer.agent, offer.resources);
    addFilter(cluster, offer.agent, framework, offer, filters);
  }
}

export function answerInverseOffers(
  cluster: Cluster,
  framework: Framework,
  answer: v1.scheduler.Call.AcceptInverseOffers.$Properties,
  accepts: boolean,
): void {
  for (const { value } of answer.inverse_offer_ids ?? []) {
    const inverse = cluster.inverseOffers.get(value);
    if (inverse?.framework !== framework) continue;
    const { agent } = inverse;
    removeInverseOffer(cluster, inverse);
    agent.inverseOfferAnswers = [
      ...agent.inverseOfferAnswers.filter(({ framework_id }) => framework_id.value !== framework.id),
      {
        status: accepts ? ACCEPT : DECLINE,
        framework_id: { value: framework.id },
        timestamp: timeInfo(cluster.clock.wallMs()),
      },
    ];
    addFilter(cluster, agent, framework, undefined, answer.filters);
  }
}

export function addFilter(
  cluster: Cluster,
  agent: Agent,
  framework: Framework,
  refused: Filter['refused'],
  filters: Filters,
): void {
  const asked = filters?.refuse_seconds ?? DEFAULT_REFUSE_SECONDS;
  if (asked === 0 || refused?.resources.amounts.length === 0) return;
  const seconds = asked > 0 ? Math.min(asked, MAX_REFUSE_SECONDS) : DEFAULT_REFUSE_SECONDS;
  const filter: Filter = {
    framework,
    refused: refused && { role: refused.role, resources: refused.resources },
    cancel: cluster.clock.setTimer(Math.max(seconds * 1000, cluster.timing.allocationIntervalMs), () => {
      clearFilters(cluster, agent, (other) => other === filter);
    }),
  };
  cluster.loadOn(agent).filters.push(filter);
}

export function clearFilters(cluster: Cluster, agent: Agent, isCleared: (filter: Filter) => boolean): void {
  markChanged(cluster, agent);
  const load = cluster.loadOn(agent);
  if (load.filters.length === 0) return;
  for (const filter of load.filters) if (isCleared(filter)) filter.cancel();
  load.filters = load.filters.filter((filter) => !isCleared(filter));
}
