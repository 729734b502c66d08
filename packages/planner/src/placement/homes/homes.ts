import { NO_STORAGE, type HeldOffer } from '@paceline/core';
import type { OperationBuilder } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import type { Job } from '../../jobs/job.js';
import type { Task } from '../../tasks/task.js';
import { covers, NOTHING } from '../../volumes/amounts.js';
import type { Home } from '../../volumes/home.js';
import type { AgentOffers } from '../offer-index.js';
import type { Pass } from '../pass.js';
import type { PendingGroup } from '../pending-group.js';
import { Earmarking } from './earmarking.js';
import { asAgentOffers, isAdmitted, launch } from './launching.js';
import type { HomeNeeds } from './needs.js';
import { Operations } from './operations.js';
import { Releasing } from './releasing.js';
import { lacksVolumes, PATIENCE_MS, Reserving } from './reserving.js';
import { Restored } from './restored.js';
import { labelledIn } from './shown.js';
import { Sightings } from './sightings.js';
import { Visit } from './visit.js';
import { hasExcess, isGrown, wishOf, type Wish } from './wishes.js';

/**
 * The stage for instances with volumes. The queue picks an instance's first agent, and from then on it waits here.
 * Each offer of that agent is compared with the instance's wish, and the difference is sent.
 */
export class Homes {
  readonly sightings: Sightings;
  readonly operations: Operations;
  readonly #around: HomeNeeds;
  readonly #reserving: Reserving;
  readonly #releasing: Releasing;
  readonly #earmarking: Earmarking;
  readonly #restored: Restored;
  /** Those that wait for an offer. */
  readonly #waiting = new Set<Home>();
  /** Ends the count of a home in those of its job's constraints that do not count its task. */
  readonly #uncounts = new Map<Home, () => void>();
  /** They have offered volumes or labelled reservations since the last pass. */
  readonly #offering = new Set<Agent>();
  #hasNews = false;

  constructor(around: HomeNeeds) {
    this.#around = around;
    this.sightings = new Sightings(around);
    this.operations = new Operations(around, this.sightings);
    this.#reserving = new Reserving(around, this.operations);
    this.#releasing = new Releasing(around, this.operations, this.sightings);
    this.#earmarking = new Earmarking(around);
    this.#restored = new Restored(around);
  }

  get wantsOffers(): boolean {
    return this.#waiting.size > 0 || this.#releasing.hasLeftovers;
  }

  noteOffer({ agentId, storage }: HeldOffer): void {
    this.#hasNews = true;
    const agent = storage === NO_STORAGE ? undefined : this.#around.cluster.agents.get(agentId);
    if (!agent) return;
    this.sightings.noteOffered(agent, storage);
    this.#offering.add(agent);
  }

  noteChangedAgent(agent: Agent): void {
    const { offers } = this.#around;
    const { withLeftovers } = this.sightings;
    const before = withLeftovers.size;
    this.sightings.noteListed(agent);
    if (this.#waiting.size > 0 || withLeftovers.size > before) offers.revive();
  }

  lookForLeftovers(volumeId: string): void {
    this.#releasing.lookFor(volumeId);
  }

  /** Once a task has reached the agent, its volumes may hold data. */
  noteReached({ assignment, instance, status, agentId }: Task): void {
    if (!assignment?.template.volumes.length || status.reached === 'master') return;
    const { volumes } = this.#around;
    for (const volume of volumes.homesOf(assignment.job).get(instance)?.keptOf(assignment.template.volumes) ?? [])
      if (volume.record.phase !== 'used' && volume.record.agentId === agentId) volumes.save(volume, { phase: 'used' });
  }

  /** Call before the job's work is queued, and when the job has been removed. */
  reviewJob(job: Job): void {
    this.#restored.giveBackTo(job);
    this.#around.volumes.noteJob(job);
    this.#catchUp();
  }

  /** Whether the instance's task may stop for its successor: the agent takes tasks, and any growth is reserved. */
  mayReplace(job: Job, instance: number): boolean {
    const home = this.#around.volumes.homesOf(job).get(instance);
    const wish = home && wishOf(home, this.#around);
    return !wish?.next || (wish.agent?.takesTasks === true && isGrown(wish));
  }

  /** Gives one of the group's instances its volumes on this agent. Returns whether that spent the offers. */
  settle(group: PendingGroup, offers: AgentOffers, maySpend: boolean): boolean {
    const { context, volumes } = this.#around;
    const { job, template, pending } = group;
    const { agent, role, except, earmarks } = offers;
    const earmarked = earmarks.find((one) => one.group === group && pending.has(one.instance ?? -1));
    const instance = earmarked?.instance ?? pending.lowest ?? 0;
    const builder = this.#reserving.create(job, instance, template, new Visit(this.#around, agent, role, except));
    // The filter has seen the earmarked offers too, so these may be too little.
    if (typeof builder === 'string') {
      volumes.noteLetdown(job.name, agent.info.id, builder, context.settings.offerHoldMs + 1);
      return false;
    }
    if (maySpend) {
      for (const volume of volumes.homesOf(job).get(instance)?.kept ?? []) this.operations.noteSent(volume);
      this.operations.send(builder, agent, role, except);
    } else {
      volumes.unsentOn.add(agent.info.id);
      offers.room.take(template.need, 1);
    }
    this.#catchUp();
    return maySpend;
  }

  /** Call before any other work is placed. */
  place(pass: Pass, isReview: boolean): void {
    const { controls, cluster, volumes } = this.#around;
    if (controls.isHeld) this.#restored.takeStock();
    if (isReview) this.#review();
    this.#catchUp();
    if (!this.#hasNews || controls.isHeld) return;
    this.#hasNews = false;
    if (this.#waiting.size + this.#offering.size === 0) return;

    const byAgent = new Map([...this.#offering].map((agent) => [agent, new Set<Home>()]));
    this.#offering.clear();
    for (const home of this.#waiting) {
      for (const { record } of home.volumes) {
        const agent = cluster.pool.offersOn(record.agentId).length > 0 && cluster.agents.get(record.agentId);
        if (agent) byAgent.set(agent, (byAgent.get(agent) ?? new Set<Home>()).add(home));
      }
    }
    for (const [agent, homes] of byAgent) {
      const held = cluster.pool.offersOn(agent.info.id);
      for (const { id } of held.flatMap(({ storage }) => labelledIn(storage))) {
        const home = volumes.byId.get(id)?.home;
        if (home) homes.add(home);
      }
      if (held.length > 0) volumes.unsentOn.delete(agent.info.id);
      for (const role of new Set(held.map((offer) => offer.role)))
        if (role !== '*') this.#visit(agent, role, [...homes], pass);
    }
    this.#catchUp();
  }

  /** The instances that the agent's offers are earmarked for see them all, and go first. */
  #visit(agent: Agent, role: string, homes: readonly Home[], pass: Pass): void {
    const first = homes.filter((home) => this.#earmarking.hasTurn(home, agent));
    if (first.length > 0 && this.#tend(new Visit(this.#around, agent, role), first, pass)) return;
    const others = homes.filter((home) => !first.includes(home));
    this.#visitsTo(agent, role).some((visit) => this.#tend(visit, others, pass));
  }

  /** Offers that are kept for other work come second, and those that a preemption keeps not at all. */
  #visitsTo(agent: Agent, role: string): Visit[] {
    const earmarks = this.#around.earmarks.on(agent);
    const kept = earmarks.flatMap(({ offerIds }) => offerIds);
    const visits = [new Visit(this.#around, agent, role, kept)];
    if (kept.length > 0 && !earmarks.some(({ isSealed }) => isSealed))
      visits.push(new Visit(this.#around, agent, role, undefined, false));
    return visits.filter(({ offers }) => offers.length > 0);
  }

  /** Returns whether it spent the offers. */
  #tend(visit: Visit, homes: readonly Home[], pass: Pass): boolean {
    const around = this.#around;
    const { agent, role, except } = visit;
    const isHere = ({ record }: Home['volumes'][number]): boolean =>
      record.agentId === agent.info.id && record.role === role;
    const wishes = homes.map((home) => wishOf(home, around)).filter(({ job }) => !job?.isSweeping);
    for (const { home, task } of wishes) {
      for (const volume of home.volumes.filter(isHere)) {
        const isAccountedFor = visit.shows(volume) || (task !== undefined && !volume.record.destroy);
        if (isAccountedFor) volume.missingSinceMs = undefined;
        else if (!except?.length) volume.missingSinceMs ??= around.context.nowMs;
      }
    }

    const own = agent.takesTasks ? wishes.filter(({ anchor }) => anchor && isHere(anchor)) : [];
    if (this.#launchAll(own, visit, pass)) return true;

    let builder = visit.mayTakeRoom ? this.#reserveAll(own, visit) : undefined;
    const build = (): OperationBuilder => (builder ??= visit.newBuilder());
    for (const wish of wishes)
      for (const volume of wish.home.volumes.filter(isHere)) this.#releasing.release(wish, volume, build, visit);
    this.#releasing.releaseLeftovers(build, visit);
    if (!builder?.operations.length) return false;
    this.operations.send(builder, agent, role, except);
    return true;
  }

  #launchAll(wishes: readonly Wish[], visit: Visit, pass: Pass): boolean {
    const due = wishes.filter((wish) => isAdmitted(wish, this.#around));
    if (due.length === 0) return false;
    const room = visit.newRoom();
    const tasks: Task[] = [];
    for (const wish of due) {
      const task = pass.isSpent ? undefined : launch(wish, visit, room, this.#around);
      this.#hasNews ||= pass.isSpent;
      if (!task) continue;
      tasks.push(task);
      pass.spend(1);
      this.#around.volumes.markDirty(wish.home);
    }
    if (tasks.length === 0) return false;
    pass.placements.set(asAgentOffers(visit, room), tasks);
    this.#around.index.dropOn(visit.agent);
    return true;
  }

  /** A builder cannot take a step back, so an ACCEPT creates the volumes of one instance at most. */
  #reserveAll(wishes: readonly Wish[], visit: Visit): OperationBuilder | undefined {
    const { context, controls } = this.#around;
    let builder: OperationBuilder | undefined;
    let builderPart: unknown;
    for (const wish of wishes) {
      const { home, job, task, next, attached } = wish;
      if (!job || !next || !controls.mayLaunch(job.record)) continue;
      if (task ? isGrown(wish) : !isAdmitted(wish, this.#around)) continue;
      if (lacksVolumes(wish, next, visit, context.nowMs)) {
        if (builder || attached.some(({ restsUntilMs }) => context.nowMs < restsUntilMs)) continue;
        const built = this.#reserving.create(job, home.instance, next, visit, wish);
        home.lack = typeof built === 'string' ? built : undefined;
        if (typeof built === 'string') continue;
        [builder, builderPart] = [built, next.need.part];
        for (const volume of home.keptOf(next.volumes)) this.operations.noteSent(volume);
      } else if (this.#mayReserve(wish, visit) && (!builder || builderPart === next.need.part)) {
        const tried = builder ?? visit.newBuilder(next.need.part);
        this.#reserving.reserve(wish, tried, visit);
        if (tried.operations.length > 0) [builder, builderPart] = [tried, next.need.part];
      }
    }
    return builder;
  }

  /** The offers show all that is reserved only if they have the volumes, or the task does. */
  #mayReserve({ task, attached, spareMilli }: Wish, visit: Visit): boolean {
    const [first] = attached;
    if (!first || (task ? visit.shows(first) : !attached.every((volume) => visit.shows(volume)))) return false;
    const isReserved = covers(visit.reservedFor(first), spareMilli);
    // Without a task, what is left to do is the launch, which says itself what it lacks.
    return isReserved ? task !== undefined : this.#around.context.nowMs >= first.restsUntilMs;
  }

  #catchUp(): void {
    for (let homes = this.#around.volumes.takeDirty(); homes.length > 0; homes = this.#around.volumes.takeDirty())
      for (const home of homes) this.#follow(home);
  }

  /** Takes the instance out of the queue, counts it in its job's constraints, and notes whether it needs an offer. */
  #follow(home: Home): void {
    const { offers, work } = this.#around;
    const wish = wishOf(home, this.#around);
    const { job, task, next, agent } = wish;
    this.#hasNews = true;
    if (task) this.noteReached(task);
    else home.grownMilli = NOTHING;

    const wasPending = job && next && work.groupOf(job, home.instance)?.pending.delete(home.instance);
    home.isDue = !task && !!next && (home.isDue || !!wasPending);

    this.#earmarking.follow(wish);

    this.#uncounts.get(home)?.();
    const countedAs = task && task.agent === agent ? task.countedAs : 0;
    if (job && next && agent) this.#uncounts.set(home, work.constraintsOf(job).holdPlace(agent, countedAs));
    else if (this.#uncounts.delete(home) && job) work.refresh(job);

    const isWaiting =
      home.volumes.some(
        (volume) => volume.record.destroy ?? (volume.record.phase === 'creating' || hasExcess(wish, volume)),
      ) || (task ? !isGrown(wish) : home.isDue);
    const step = isWaiting
      ? JSON.stringify([home.isDue, wish.totalMilli, home.volumes.map(({ record }) => record.destroy)])
      : undefined;
    if (isWaiting) this.#waiting.add(home);
    else this.#waiting.delete(home);
    if (step === home.step) return;
    // Offers that were of no use a moment ago have been declined.
    [home.step, home.lack] = [step, undefined];
    if (isWaiting) offers.revive();
  }

  #awaitsOfferOf(agentId: string): boolean {
    const isThere = ({ volumes }: Home): boolean => volumes.some(({ record }) => record.agentId === agentId);
    return this.#releasing.hasLeftovers || [...this.#waiting].some(isThere);
  }

  /** Looks at what only time changes. */
  #review(): void {
    const { context, controls, offers, volumes } = this.#around;
    this.operations.review((agentId) => this.#awaitsOfferOf(agentId));
    this.#releasing.review();
    this.#earmarking.review();
    if (volumes.forgetLetdowns()) offers.revive();
    if (controls.isHeld) return;
    for (const home of this.#waiting) {
      this.#hasNews = true;
      for (const volume of home.volumes) {
        const hasRested = volume.restsUntilMs > 0 && context.nowMs >= volume.restsUntilMs;
        if (hasRested) volume.restsUntilMs = 0;
        if (hasRested || (volume.missingSinceMs !== undefined && volume.record.destroy)) offers.revive();
      }
      const wish = wishOf(home, this.#around);
      this.#earmarking.follow(wish);
      this.#giveUpUnused(wish);
    }
  }

  /** Drops records that came to nothing. No task has had these volumes, so another agent may be tried. */
  #giveUpUnused({ home, job, task, attached, agent }: Wish): void {
    const { context, controls, volumes } = this.#around;
    const isOld = (sinceMs: number): boolean =>
      context.nowMs >= Math.max(sinceMs, controls.subscription?.sinceMs ?? Infinity) + PATIENCE_MS;
    if (job && !controls.mayLaunch(job.record)) for (const volume of attached) volume.sinceMs = context.nowMs;
    const isStuck =
      !task &&
      attached.every(
        ({ record, sinceMs }) => (record.phase === 'creating' || record.phase === 'created') && isOld(sinceMs),
      ) &&
      (!agent?.takesTasks || attached.some(({ record }) => record.phase === 'creating'));
    for (const volume of home.kept) {
      const { record, failure } = volume;
      const isAttached = attached.includes(volume);
      if (isAttached ? !isStuck : record.phase !== 'creating' || !isOld(volume.sentAtMs)) continue;
      const lack = failure ?? home.lack ?? 'Mesos never offered the volume that was made there';
      if (isAttached) volumes.noteLetdown(record.job, record.agentId, lack, 2 * PATIENCE_MS);
      volumes.disown(volume);
      this.#releasing.lookFor(record.id);
    }
  }
}
