import { fateOf } from '@paceline/core';
import type { SchedulerEvent, StatusUpdate } from '@paceline/mesos/codec';
import type { TaskRecord, Write } from '@paceline/planner';
import { parseTaskId } from '@paceline/taskbuilder';
import type { SentCall } from './link.js';
import type { World } from './world.js';

interface Launched {
  readonly taskId: string;
  /** The job's id, its execution and the instance. */
  readonly seat: string;
  readonly isService: boolean;
  hasLanded: boolean;
  wasOvertaken: boolean;
  /** Mesos has called it ended, or in doubt. */
  isExcused: boolean;
}

const seatOf = ({ jobId, execution, instance }: TaskRecord) => `${jobId}/${execution}/${instance}`;

/** Watches what passes between scheduler, store and master, and notes each broken invariant. */
export class Referee {
  readonly breaches: string[] = [];
  readonly #world: World;
  readonly #launched = new Map<string, Launched>();
  readonly #bySeat = new Map<string, Launched[]>();
  readonly #succeededSeats = new Set<string>();
  readonly #unusableOffers = new Set<string>();
  readonly #updatesByUuid = new Map<string, StatusUpdate>();

  constructor(world: World) {
    this.#world = world;
  }

  require(holds: unknown, breach: string) {
    if (!holds) this.breaches.push(breach);
  }

  checkWrite(write: Write) {
    const { tasks } = this.#world.store.database;
    for (const run of write.type === 'statuses' ? write.runs : []) {
      const before = tasks.get(run)?.status;
      const after = (write as Write & { type: 'statuses' }).status;
      this.require(
        !before?.ended || (after.ended && before.state === after.state),
        `A stored end was overwritten: ${run}`,
      );
    }
    for (const { run, job, instance, launchedAtMs } of write.type === 'launches' ? write.tasks : []) {
      const before = tasks.get(run);
      const isRetry = before?.job === job && before.instance === instance && before.launchedAtMs === launchedAtMs;
      this.require(!before || isRetry, `A task id was used twice: ${job}-${instance}-${run}`);
    }
  }

  /** As the master sends it. */
  noteEvent(event: SchedulerEvent) {
    if (event.type !== 'update' || !event.update.state) return;
    const { taskId, state, uuid, message } = event.update;
    this.require(state !== 'TASK_ERROR', `The master refused ${taskId}: ${message}`);
    if (uuid) this.#updatesByUuid.set(uuid, event.update);
    const task = this.#launched.get(taskId);
    if (!task) return;
    this.require(!uuid || !task.wasOvertaken, `A KILL or RECONCILE overtook the ACCEPT of ${taskId}`);
    if (fateOf(state) !== 'live') task.isExcused = true;
  }

  /** As the scheduler hears it. */
  noteRescind(offerId: string) {
    this.#unusableOffers.add(offerId);
  }

  checkSent(call: SentCall, isLeader: boolean) {
    this.require(isLeader, `A scheduler that does not lead sent ${call.type}`);
    if (call.type === 'ACKNOWLEDGE') this.#checkAck(this.#updatesByUuid.get(call.uuid!)!);
    if (call.type !== 'ACCEPT') return;
    for (const offerId of call.offerIds) {
      this.require(!this.#unusableOffers.has(offerId), `Offer ${offerId} was used when spent or rescinded`);
      this.#unusableOffers.add(offerId);
    }
    for (const task of call.launched) this.#checkLaunch(task);
  }

  noteLanded({ type, taskIds }: SentCall) {
    for (const task of taskIds.flatMap((taskId) => this.#launched.get(taskId) ?? [])) {
      if (type === 'KILL' || type === 'RECONCILE') task.wasOvertaken ||= !task.hasLanded;
      else if (type === 'ACCEPT') task.hasLanded = true;
    }
  }

  #storedTask(taskId: string) {
    return this.#world.store.database.tasks.get(parseTaskId(taskId)?.run ?? -1);
  }

  #checkLaunch({ taskId, agentId, ports }: SentCall['launched'][number]) {
    const stored = this.#storedTask(taskId);
    this.require(!this.#launched.has(taskId), `A task id was used twice: ${taskId}`);
    const isDurable = stored?.agentId === agentId && String(stored.ports) === String(ports);
    this.require(isDurable, `The ACCEPT of ${taskId} left before its launch was stored`);
    if (!stored) return;
    const seat = seatOf(stored);
    const isService =
      this.#world.store.database.versions.get(`${stored.jobId}/${stored.version}`)?.spec.kind === 'service';
    const earlier = this.#bySeat.get(seat) ?? [];
    const rivals = earlier.filter((other) => other.hasLanded && !other.isExcused).map((other) => other.taskId);
    this.require(rivals.length <= Number(isService), `${taskId} was launched beside ${rivals.join(', ')}`);
    this.require(!this.#succeededSeats.has(seat), `${taskId} was launched after its instance had succeeded`);
    const task = { taskId, seat, isService, hasLanded: false, wasOvertaken: false, isExcused: false };
    this.#launched.set(taskId, task);
    this.#bySeat.set(seat, [...earlier, task]);
  }

  #checkAck({ taskId, state }: StatusUpdate) {
    const task = this.#launched.get(taskId);
    if (task && !task.isService && state === 'TASK_FINISHED') this.#succeededSeats.add(task.seat);
    const status = this.#storedTask(taskId)?.status;
    if (!status || status.ended) return;
    const isDurable = fateOf(state!) !== 'ended' && (status.reached !== 'master' || fateOf(state!) === 'in-doubt');
    this.require(isDurable, `${state} of ${taskId} was acknowledged before it was stored`);
  }
}
