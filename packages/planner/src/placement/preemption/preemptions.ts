import type { Agent } from '../../cluster/agent.js';
import type { JobTable } from '../../jobs/job-table.js';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import { required } from '../../records/assert.js';
import type { PreemptionOutcome } from '../../records/log.js';
import type { PreemptionRecord } from '../../records/stored.js';
import type { Task } from '../../tasks/task.js';
import { Earmark } from '../earmarks/earmark.js';
import { SHORT_PATIENCE_MS } from '../earmarks/earmarks.js';
import { couldTake } from '../fit.js';
import type { PendingGroup } from '../pending-group.js';
import type { Placement } from '../placement.js';
import type { Work } from '../pools/precedence.js';
import type { Way } from './appraisal.js';
import type { Reason } from './grounds.js';
import { noteVictims } from './victim-rate.js';
import { isLeaving } from './victims.js';

interface Needs {
  readonly jobs: JobTable;
  readonly placement: Placement;
  readonly launches: { isInDoubt(task: Task): boolean };
}

/** One that has no outcome yet. */
export interface Preemption {
  readonly record: PreemptionRecord;
  readonly sinceMs: number;
  /** Undefined for a new leader until the agent is known, and while the instance's task is on its way there. */
  earmark: Earmark | undefined;
  /** What the room was made for. A new leader does not know. */
  readonly template: Template | undefined;
  /** That of the instance, once it has been placed. */
  task: Task | undefined;
  /** Since when the instance has waited with no victim left to wait for. */
  shortSinceMs: number | undefined;
  /** When one of its victims was last seen within its `killDelay` and grace period. */
  awaitedAtMs: number;
}

/** Of this term. */
export interface PreemptionCounts {
  readonly underWay: number;
  readonly victims: Readonly<Record<Reason, number>>;
  readonly outcomes: Readonly<Record<PreemptionOutcome, number>>;
}

/** Its ACCEPT never left, or never arrived, so the room may well be there still. */
const wasCalledOff = ({ fate, status }: Task): boolean =>
  fate === 'ended' && status.reached === 'master' && !status.stop;

const topPoolOf = ({ pool }: Job): Job['pool'] => pool.lineage.at(-1) ?? pool;

/** Every preemption, from the commit that stops its victims to its outcome. `preemptors.ts` decides on them. */
export class Preemptions {
  readonly #needs: Needs;
  readonly #all = new Set<Preemption>();
  readonly all: ReadonlySet<Preemption> = this.#all;
  readonly #victims = { priority: 0, reclaim: 0 };
  readonly #outcomes = { placed: 0, 'placed-elsewhere': 0, withdrawn: 0, lost: 0 };

  constructor(needs: Needs, stored: readonly PreemptionRecord[], nowMs: number) {
    this.#needs = needs;
    for (const record of stored) this.#add(record, Math.min(record.entry.atMs, nowMs), undefined);
  }

  get counts(): PreemptionCounts {
    return { underWay: this.#all.size, victims: { ...this.#victims }, outcomes: { ...this.#outcomes } };
  }

  /** Those that Mesos still holds, of one preemption or of all. */
  liveVictims(preemptions: Iterable<Preemption> = this.#all): Task[] {
    const { stored } = this.#needs.placement.tasks;
    return [...preemptions]
      .flatMap(({ record }) => record.entry.victims.flatMap(({ taskId }) => stored.withId(taskId) ?? []))
      .filter(({ fate }) => fate === 'live');
  }

  /** All of it goes into one step, whose KILLs leave only after its commit. */
  start(group: PendingGroup, instance: number, { site: { agent }, victims, role, reason: given }: Way): void {
    const { placement } = this.#needs;
    const { step, runs, nowMs } = placement.context;
    const { job } = group;
    const reason = required(given, "a preemption's reason");
    const id = runs.next();
    const entry = {
      kind: 'preemption',
      id,
      atMs: nowMs,
      job: job.name,
      instance,
      pool: job.pool.name,
      agentId: agent.info.id,
      hostname: agent.info.hostname,
      reason,
      victims: victims.map((task) => ({ taskId: task.taskId, job: task.job, pool: this.#stop(task, job).pool.name })),
    } as const;
    // Without reservations the room serves any role, so the earmark may follow the offers.
    const record = { id, jobId: job.id, role: agent.info.holdings.byRole.size > 0 ? role : undefined, entry };
    step.writes.push({ type: 'preemption', record }, { type: 'log', entry });
    noteVictims(placement, victims.length);
    this.#victims[reason] += victims.length;
    this.#keepRoom(this.#add(record, nowMs, group.template), group, agent, group);
  }

  /** Follows each one's instance. Call before a pass, which would give away room that has no earmark, and after it. */
  catchUp(): void {
    for (const preemption of this.#all) {
      const outcome = this.#follow(preemption);
      if (outcome) this.#end(preemption, outcome);
    }
  }

  /** Ends those that can no longer serve, or whose room has not come. */
  review(): void {
    if (this.#all.size === 0) return;
    const victims = this.liveVictims();
    const agentIds = new Set(victims.map(({ agentId }) => agentId));
    const pools = new Set(victims.flatMap(({ assignment }) => (assignment ? topPoolOf(assignment.job) : [])));
    for (const preemption of this.#all) {
      const { jobId, entry } = preemption.record;
      const job = this.#needs.jobs.byId.get(jobId);
      if (!job || job.isSweeping || preemption.task) continue;
      // Preemptions on one agent, or under one limit, count on each other's victims.
      const isAwaiting = agentIds.has(entry.agentId) || (job.pool.isLimited && pools.has(topPoolOf(job)));
      const outcome = this.#judge(preemption, job, isAwaiting);
      if (outcome) this.#end(preemption, outcome);
    }
  }

  #add(record: PreemptionRecord, sinceMs: number, template: Template | undefined): Preemption {
    const preemption = {
      record,
      sinceMs,
      template,
      earmark: undefined,
      task: undefined,
      shortSinceMs: undefined,
      awaitedAtMs: -Infinity,
    };
    this.#all.add(preemption);
    return preemption;
  }

  /** Returns the victim's job. */
  #stop(victim: Task, preemptor: Job): Job {
    const { jobs, placement } = this.#needs;
    const { job } = required(victim.assignment, "a victim's job");
    placement.tasks.stop(victim, 'preempted');
    const lastPreempted = { taskId: victim.taskId, forJob: preemptor.name, atMs: placement.context.nowMs };
    jobs.save(job, { lastPreempted });
    if (job.isService) jobs.save(job, { displaced: [...(job.record.displaced ?? []), victim.instance] });
    return job;
  }

  #keepRoom(preemption: Preemption, work: Work, agent: Agent, group?: PendingGroup): void {
    const { earmarks, offers } = this.#needs.placement;
    const { sinceMs, record } = preemption;
    const earmark = new Earmark('preemption', work, agent, sinceMs, record.entry.instance);
    preemption.earmark = Object.assign(earmark, { isSealed: true, fixedRole: record.role });
    earmarks.add(earmark, group);
    offers.revive();
  }

  #dropEarmark(preemption: Preemption): void {
    const { earmarks } = this.#needs.placement;
    if (preemption.earmark && earmarks.all.has(preemption.earmark)) earmarks.end(preemption.earmark);
    preemption.earmark = undefined;
  }

  #follow(preemption: Preemption): PreemptionOutcome | undefined {
    const { cluster, controls, tasks, work } = this.#needs.placement;
    const { id, jobId, entry } = preemption.record;
    const job = this.#needs.jobs.byId.get(jobId);
    if (!job) return 'withdrawn';
    if (preemption.task && wasCalledOff(preemption.task)) preemption.task = undefined;
    // Runs and the ids of entries come from one counter.
    const task = (preemption.task ??= tasks
      .of(job)
      .instances.get(entry.instance)
      ?.tasks.find(({ run }) => run > id));
    if (task) {
      if (task.status.mesosState !== undefined || task.fate !== 'live')
        return task.agentId === entry.agentId ? 'placed' : 'placed-elsewhere';
      this.#followLaunch(preemption, task);
      return undefined;
    }
    // The room of an instance with volumes is its own once they are placed.
    const [volume] =
      this.#needs.placement.volumes.homesOf(job).get(entry.instance)?.keptOf(job.target.common.volumes) ?? [];
    if (volume) return volume.record.agentId === entry.agentId ? 'placed' : 'placed-elsewhere';
    const group = work.groupOf(job, entry.instance);
    const agent = cluster.agents.get(entry.agentId);
    if ((!group && !job.isSweeping) || agent?.isDraining || controls.isFleetStopping) return 'withdrawn';
    if (preemption.earmark?.agent !== agent) this.#dropEarmark(preemption);
    if (group && agent && !preemption.earmark) this.#keepRoom(preemption, group, agent, group);
    return undefined;
  }

  /** The room of a lost ACCEPT may be offered again before Mesos has said that the task is unknown. */
  #followLaunch(preemption: Preemption, task: Task): void {
    const { agent, assignment } = task;
    const isAtRisk = agent.info.id === preemption.record.entry.agentId && this.#needs.launches.isInDoubt(task);
    if (!isAtRisk) this.#dropEarmark(preemption);
    else if (assignment && !preemption.earmark) this.#keepRoom(preemption, assignment, agent);
  }

  #judge(preemption: Preemption, job: Job, isAwaiting: boolean): PreemptionOutcome | undefined {
    const { placement } = this.#needs;
    const { context, controls } = placement;
    const { earmark, sinceMs, template = earmark?.template } = preemption;
    const mayLaunch = controls.mayLaunch(job.record);
    const shortSinceMs = isAwaiting || !mayLaunch ? undefined : (preemption.shortSinceMs ?? context.nowMs);
    preemption.shortSinceMs = shortSinceMs;
    if (earmark?.group && earmark.agent.takesTasks && !couldTake(earmark.group, earmark.agent, placement))
      return 'withdrawn';
    const shortAtMs = Math.max(shortSinceMs ?? Infinity, controls.launchingSinceMs) + SHORT_PATIENCE_MS;
    // The victims would die in vain if the room were given up while they still have time to end.
    if (this.liveVictims([preemption]).some((victim) => isLeaving(victim, context.nowMs)))
      preemption.awaitedAtMs = context.nowMs;
    const timeoutAtMs = Math.max(
      sinceMs + context.settings.earmarkTimeoutMs,
      preemption.awaitedAtMs + SHORT_PATIENCE_MS,
    );
    if (context.nowMs < Math.min(shortAtMs, timeoutAtMs)) return undefined;
    const hasOtherCause = !mayLaunch || (earmark && (earmark.isCovered || earmark.template !== template));
    return hasOtherCause ? 'withdrawn' : 'lost';
  }

  #end(preemption: Preemption, outcome: PreemptionOutcome): void {
    const { jobs, placement } = this.#needs;
    const { step, nowMs } = placement.context;
    const { record, earmark } = preemption;
    const job = jobs.byId.get(record.jobId);
    if (outcome === 'lost' && job) jobs.save(job, { lostPreemptionAtMs: nowMs });
    if (outcome === 'lost' && earmark)
      placement.earmarks.giveUp(earmark, preemption.shortSinceMs === undefined ? 'timed-out' : 'short');
    this.#dropEarmark(preemption);
    this.#all.delete(preemption);
    this.#outcomes[outcome]++;
    step.writes.push(
      { type: 'remove-preemption', id: record.id },
      { type: 'log', entry: { ...record.entry, outcome } },
    );
  }
}
