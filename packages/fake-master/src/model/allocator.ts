// Offers what is free to the framework that has least.
import type { v1 } from '@paceline/mesos/codec';
import { toResources } from '../resources/format.js';
import { isAllocatableTo, type Kind } from '../resources/kind.js';
import { thousandthsOf, type Pool } from '../resources/pool.js';
import { Capability, EventType } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import type { Framework } from './framework.js';
import type { FrameworkLoad } from './framework-load.js';
import type { InverseOffer, Offer } from './offer.js';
import { rescind, rescindInverseOffer } from './offers.js';
import { trimToQuota } from './quota.js';

const MIN_CPUS_THOUSANDTHS = 10;
const MIN_MEM_THOUSANDTHS = 32_000;

interface Round {
  readonly framework: Framework;
  readonly load: FrameworkLoad;
  readonly offers: Offer[];
  readonly inverseOffers: InverseOffer[];
}

export function allocate(cluster: Cluster): void {
  // What a role gives up on one agent makes room under its quota on every other.
  const agents = cluster.quotaLimits.length > 0 ? cluster.agents.values() : cluster.changedAgents;
  cluster.changedAgents = new Set();
  cluster.allocation = undefined;
  if (cluster.holdsOffers) return;
  const nowMs = cluster.clock.wallMs();
  const rounds = [...cluster.frameworksByStream.values()].map((framework): Round => ({
    framework,
    load: cluster.loadOf(framework),
    offers: [],
    inverseOffers: [],
  }));
  for (const agent of agents) {
    if (!agent.isOfferable) continue;
    if (rounds.length > 1) rounds.sort(byNeed);
    for (const round of rounds) {
      for (const role of rolesInTurn(round.framework)) {
        const resources = offerable(cluster, agent, round.framework, role);
        if (resources) round.offers.push(makeOffer(cluster, agent, round.framework, role, resources, nowMs));
      }
      if (wantsInverseOffer(cluster, agent, round.framework))
        round.inverseOffers.push(makeInverseOffer(cluster, agent, round.framework));
    }
  }
  for (const round of rounds) deliver(cluster, round);
}

function byNeed(left: Round, right: Round): number {
  const shareOf = ({ load }: Round): number => load.tasks.size + load.offers.size;
  return shareOf(left) - shareOf(right) || left.framework.lastOfferNumber - right.framework.lastOfferNumber;
}

/** Unreserved resources go to whichever role comes first, so the roles take turns at that. */
function rolesInTurn({ roles, lastOfferNumber }: Framework): readonly string[] {
  if (roles.length < 2) return roles;
  const first = (lastOfferNumber + 1) % roles.length;
  return [...roles.slice(first), ...roles.slice(0, first)];
}

function offerable(cluster: Cluster, agent: Agent, framework: Framework, role: string): Pool | undefined {
  if (framework.suppressedRoles.has(role) || agent.free.amounts.length === 0) return undefined;
  if (!framework.can(Capability.GPU_RESOURCES) && agent.total.thousandthsOf('gpus') > 0) return undefined;
  const { region } = agent.config;
  const isRemote = cluster.region !== undefined && region !== undefined && region !== cluster.region;
  if (isRemote && !framework.can(Capability.REGION_AWARE)) return undefined;
  if (framework.constraints.get(role)?.(agent.config) === false) return undefined;

  const resources = agent.free.copy((kind) => isAllocatableTo(kind, role) && understands(framework, kind));
  trimToQuota(cluster, role, resources);
  if (!isEnough(resources, framework, role)) return undefined;
  const isRefused = cluster
    .loadOn(agent)
    .filters.some(
      ({ framework: refuser, refused }) =>
        refuser === framework && refused?.role === role && refused.resources.contains(resources),
    );
  if (isRefused) return undefined;
  resources.restoreVolumes(agent.total);
  return resources;
}

function understands(framework: Framework, kind: Kind): boolean {
  return (
    (!kind.isRevocable || framework.can(Capability.REVOCABLE_RESOURCES)) &&
    (!kind.isShared || framework.can(Capability.SHARED_RESOURCES)) &&
    (kind.reservations.length < 2 || framework.can(Capability.RESERVATION_REFINEMENT))
  );
}

function isEnough(resources: Pool, { info }: Framework, role: string): boolean {
  const own = info.offer_filters?.[role]?.min_allocatable_resources;
  if (!own) {
    return (
      resources.thousandthsOf('cpus') >= MIN_CPUS_THOUSANDTHS || resources.thousandthsOf('mem') >= MIN_MEM_THOUSANDTHS
    );
  }
  if (!own.quantities?.length) return resources.amounts.some(({ kind }) => !kind.isShared);
  return own.quantities.some(({ quantities }) =>
    Object.entries(quantities ?? {}).every(
      ([name, { value }]) => resources.thousandthsOf(name) >= thousandthsOf(value),
    ),
  );
}

function makeOffer(
  cluster: Cluster,
  agent: Agent,
  framework: Framework,
  role: string,
  resources: Pool,
  sentMs: number,
): Offer {
  framework.lastOfferNumber = cluster.next.offer++;
  const id = `${cluster.masterId}-O${framework.lastOfferNumber}`;
  const offer = { id, framework, frameworkId: framework.id, agent, agentId: agent.id, role, resources, sentMs };
  agent.free.take(resources);
  cluster.offers.set(id, offer);
  cluster.loadOn(agent).offers.add(offer);
  cluster.loadOf(framework).offers.add(offer);
  cluster.books.offer(sentMs);
  return offer;
}

function wantsInverseOffer(cluster: Cluster, agent: Agent, framework: Framework): boolean {
  if (!agent.unavailability) return false;
  const isOwn = (thing: { framework: Framework }): boolean => thing.framework === framework;
  const { inverseOffers, filters, offers, tasks } = cluster.loadOn(agent);
  if (inverseOffers.some(isOwn) || filters.some((filter) => isOwn(filter) && !filter.refused)) return false;
  return [...offers].some(isOwn) || [...tasks].some((task) => isOwn(task) && task.isCharged);
}

function makeInverseOffer(cluster: Cluster, agent: Agent, framework: Framework): InverseOffer {
  const inverse = { id: `${cluster.masterId}-O${cluster.next.offer++}`, framework, agent };
  cluster.inverseOffers.set(inverse.id, inverse);
  cluster.loadOn(agent).inverseOffers.push(inverse);
  cluster.loadOf(framework).inverseOffers.add(inverse);
  return inverse;
}

function inverseOfferMessage({ id, framework, agent }: InverseOffer): v1.InverseOffer.$Properties {
  return {
    id: { value: id },
    url: agent.url,
    framework_id: { value: framework.id },
    agent_id: { value: agent.id },
    unavailability: agent.unavailability as v1.Unavailability.$Properties,
  };
}

function deliver(cluster: Cluster, { framework, load, offers, inverseOffers }: Round): void {
  if (offers.length > 0) {
    const messages = offers.map((offer) => offerMessage(cluster, offer));
    cluster.send(framework, { type: EventType.OFFERS, offers: { offers: messages } });
    framework.stream?.sink.flush?.();
    cluster.clock.setTimer(cluster.timing.offerTimeoutMs, () => {
      for (const offer of offers) if (load.offers.has(offer)) rescind(cluster, offer);
    });
  }
  if (inverseOffers.length > 0) {
    const inverse_offers = inverseOffers.map(inverseOfferMessage);
    cluster.send(framework, { type: EventType.INVERSE_OFFERS, inverse_offers: { inverse_offers } });
    cluster.clock.setTimer(cluster.timing.offerTimeoutMs, () => {
      for (const inverse of inverseOffers) if (load.inverseOffers.has(inverse)) rescindInverseOffer(cluster, inverse);
    });
  }
}

export function offerMessage(cluster: Cluster, { id, framework, agent, role, resources }: Offer): v1.Offer.$Properties {
  const shownRole = framework.can(Capability.MULTI_ROLE) ? role : undefined;
  const format = framework.can(Capability.RESERVATION_REFINEMENT) ? 'refined' : 'legacy';
  return {
    id: { value: id },
    framework_id: { value: framework.id },
    agent_id: { value: agent.id },
    hostname: agent.hostname,
    resources: toResources(resources, format, shownRole),
    executor_ids: cluster
      .loadOn(agent)
      .executors.flatMap((executor) => (executor.framework === framework ? { value: executor.id } : [])),
    attributes: agent.config.attributes,
    url: agent.url,
    unavailability: agent.unavailability,
    allocation_info: shownRole === undefined ? undefined : { role: shownRole },
    domain: agent.domain,
  };
}
