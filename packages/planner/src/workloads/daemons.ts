import { rangesContain } from '@paceline/core';
import type { Agent } from '../cluster/agent.js';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import { rangesOf } from '../jobs/ranges.js';
import type { Roster } from '../jobs/roster.js';
import type { Version } from '../jobs/version.js';
import { required } from '../records/assert.js';
import { askInForce, isLeaving, needsInstanceOn, tasksOfDaemonOn } from './daemon-agents.js';
import { reviewRoom } from './daemon-room.js';
import { withAdded } from './held-back.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';
import type { Sweeps } from './sweeps.js';

/** A new subscription gets this long to hear of the agents, before those that it has not heard of count as absent. */
const LEARNING_MS = 5000;
/** An absent agent without a task keeps its number for this long. */
const NUMBER_KEPT_MS = 60 * 60_000;

type Needs = WorkloadNeeds & { readonly sweeps: Sweeps };

class Following {
  /** The version by which every agent has been looked at. */
  version: Version | undefined = undefined;
  hadCanaries = false;
  /** The ids of agents to look at now, and of those to look at in the next check, since no event would tell. */
  readonly stale = new Set<string>();
  readonly watched = new Set<string>();
  /** By the id of an absent agent: when its number becomes free. */
  readonly freeAtMs = new Map<string, number>();
}

const addressOf = ({ info: { hostname, port } }: Agent): string | undefined =>
  port === undefined ? undefined : `${hostname}:${port}`;

/** Keeps each daemon's instances in step with the agents. A change costs a look at the agents that changed. */
export class Daemons {
  readonly #needs: Needs;
  readonly #all = new Map<Job, Following>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  get isAnyRunning(): boolean {
    for (const { record } of this.#all.keys()) if (record.goal === 'run') return true;
    return false;
  }

  /** Without the master's list, only an offer tells of a new agent. */
  get wantOffers(): boolean {
    return !this.#needs.placement.cluster.hasBeenListed && this.isAnyRunning;
  }

  noteChangedAgent({ info }: Agent): void {
    for (const [job, { stale }] of this.#all) {
      stale.add(info.id);
      this.#needs.jobs.markDirty(job);
    }
  }

  /** Call every few seconds. */
  check(): void {
    const { context, jobs } = this.#needs;
    for (const [job, { stale, watched, freeAtMs }] of this.#all) {
      if (job.record.goal === 'delete') {
        this.#all.delete(job);
        continue;
      }
      for (const agentId of watched) stale.add(agentId);
      for (const [agentId, atMs] of freeAtMs) if (atMs <= context.nowMs) stale.add(agentId);
      if (stale.size > 0) jobs.markDirty(job);
      reviewRoom(this.#needs, job);
    }
  }

  /** Adds and removes the daemon's instances, for the agents that have changed or, with a new version, for all. */
  follow(job: Job): void {
    if (job.record.goal === 'delete') return;
    const { controls, tasks, placement } = this.#needs;
    const roster = required(job.roster, "a daemon's roster");
    const following = this.#all.get(job) ?? new Following();
    this.#all.set(job, following);
    const { stale } = following;
    if (following.version !== job.target || following.hadCanaries !== !!job.canary) {
      for (const agentId of placement.cluster.agents.keys()) stale.add(agentId);
      for (const { agentId } of roster.records()) stale.add(agentId);
      following.version = job.target;
      following.hadCanaries = !!job.canary;
    }
    for (const { agentId, instance } of controls.isHeld ? tasks.of(job).ofUnknownVersion : [])
      if (!job.isOpen(instance)) stale.add(agentId);
    // The rollout waits for these, and one whose agent is excluded goes as soon as its task has.
    for (const number of new InstanceSet(job.record.vacated?.instances)) {
      const agentId = roster.agentIdOf(number);
      if (agentId !== undefined) stale.add(agentId);
    }

    const added: number[] = [];
    const removed: number[] = [];
    for (const agentId of stale) {
      const isNeeded = this.#look(job, roster, following, agentId);
      const number = roster.numberOn(agentId);
      if (number !== undefined && isNeeded !== undefined) (isNeeded ? added : removed).push(number);
    }
    stale.clear();
    const has = (number: number): boolean => rangesContain(job.record.instanceNumbers, number);
    // A number may have passed from an absent agent to its successor.
    const staying = new Set(added);
    this.#change(
      job,
      added.filter((number) => !has(number)),
      removed.filter((number) => has(number) && !staying.has(number)),
    );
  }

  /** Gives the agent its number, and says whether it needs an instance. Undefined means that it is too early to say. */
  #look(job: Job, roster: Roster, { watched, freeAtMs }: Following, agentId: string): boolean | undefined {
    const { context, controls, jobs, tasks, placement } = this.#needs;
    const { nowMs } = context;
    const agent = placement.cluster.agents.get(agentId);
    const ask = askInForce(this.#needs, job, agentId);
    const leaves = agent !== undefined && isLeaving(this.#needs, ask, agent);
    const isNeeded = agent !== undefined && (leaves || needsInstanceOn(this.#needs, ask, agent));
    if (isNeeded && roster.numberOn(agentId) === undefined) this.#number(job, roster, agent);
    const number = roster.numberOn(agentId);
    const isActive = agent?.info.presence === 'active';
    const isLearning = !isActive && nowMs < (controls.subscription?.sinceMs ?? nowMs) + LEARNING_MS;
    const isUndecided = isNeeded
      ? number === undefined
      : number !== undefined && (isLearning || !controls.subscription);
    if (isUndecided || leaves || (isNeeded && (agent.isDraining || !isActive))) watched.add(agentId);
    else watched.delete(agentId);
    if (isUndecided) return undefined;

    const isLeft = number !== undefined && !agent && !job.isOpen(number) && !tasks.of(job).instances.get(number);
    const atMs = freeAtMs.get(agentId) ?? nowMs + NUMBER_KEPT_MS;
    if (isLeft && atMs <= nowMs && !controls.isHeld) jobs.freeNumber(job, number);
    if (agent || roster.numberOn(agentId) === undefined) freeAtMs.delete(agentId);
    else freeAtMs.set(agentId, atMs);
    return isNeeded;
  }

  #number(job: Job, roster: Roster, agent: Agent): void {
    const { controls, jobs, tasks, placement } = this.#needs;
    const { cluster } = placement;
    const address = addressOf(agent);
    const before = roster.at(address);
    const predecessor = before && cluster.agents.get(before.agentId);
    const hasLeft = !predecessor || (predecessor.isReplaced && tasks.on(predecessor).liveCount === 0);
    const inherited = hasLeft && !cluster.isListOld ? before?.instance : undefined;
    // A restored store learns the numbers that were given out since its backup, before it gives out any.
    const adopted = tasksOfDaemonOn(this.#needs, job, agent).find(({ instance }) => !roster.agentIdOf(instance));
    const fresh = inherited ?? (controls.isHeld ? undefined : roster.lowestFree);
    // One that is gone, and has a task but no number, has left that number to its successor.
    const instance = adopted?.instance ?? (agent.mode === 'gone' ? undefined : fresh);
    if (instance === undefined) return;
    jobs.giveNumber(job, { jobId: job.id, instance, agentId: agent.info.id, address });
    if (instance === inherited) placement.work.refresh(job);
  }

  #change(job: Job, added: readonly number[], removed: readonly number[]): void {
    if (added.length + removed.length === 0) return;
    const { context, jobs, tasks, sweeps } = this.#needs;
    const numbers = new InstanceSet(job.record.instanceNumbers);
    for (const number of added) numbers.add(number);
    for (const number of removed) numbers.delete(number);
    const { rollout, awaiting } = job.record;
    const behind = (rollout?.state === 'failed' || awaiting?.what === 'update' || job.canary) && {
      heldBack: withAdded(job, rangesOf(added)),
    };
    jobs.update(job, { instanceNumbers: numbers.toRanges(), ...behind });
    // New instances never wait for a sweep, or other work would get the first offers of their agents.
    const isSwept = removed.length > context.settings.instancesPerTurn;
    if (isSwept) sweeps.rederive(job);
    else for (const number of [...added, ...removed]) reconcileInstance(this.#needs, tasks.ensureInstance(job, number));
  }
}
