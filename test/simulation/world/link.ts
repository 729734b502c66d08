import type { Master } from '@paceline/engine';
import { MesosError, type AcksCallback, type SubscriptionListener } from '@paceline/mesos';
import {
  countPacked,
  encodeCall,
  unpackIds,
  UpdateBatch,
  v1,
  type PackedIds,
  type SchedulerCall,
  type SchedulerEvent,
} from '@paceline/mesos/codec';
import type { Stream } from './mesos.js';
import type { StoreClient } from './store.js';
import type { ProcessClock } from './time.js';

const { Call } = v1.scheduler;

export interface SentCall {
  readonly type: keyof typeof Call.Type;
  readonly atMs: number;
  readonly offerIds: string[];
  readonly taskIds: string[];
  readonly launched: { taskId: string; agentId: string; ports: number[]; info: v1.TaskInfo.$Properties }[];
  readonly operations: v1.Offer.Operation.$Properties[];
  readonly uuid: string | undefined;
}

/** `dropped` is answered and ignored. `late` fails for the caller, and lands seconds afterwards. */
export type CallFate = 'delivered' | 'dropped' | 'failed' | 'answer-lost' | 'late';

export interface Network {
  isDown: boolean;
  latencyMs: [least: number, most: number];
  duplicateRate: number;
  fateOf: (call: SentCall) => CallFate;
}

function describeCall(bytes: Uint8Array, atMs: number): SentCall {
  const { type, accept, decline, kill, reconcile, acknowledge } = Call.decode(bytes);
  const groups = (accept?.operations ?? []).flatMap(({ launch, launch_group }) =>
    launch_group ? [launch_group.task_group.tasks!] : (launch?.task_infos ?? []).map((info) => [info]),
  );
  // A pod counts as its main task.
  const launched = groups.map((members) => ({
    taskId: members[0].task_id.value,
    agentId: members[0].agent_id.value,
    ports: members.flatMap(({ discovery }) => discovery?.ports?.ports?.map(({ number }) => number) ?? []),
    info: members[0],
  }));
  const addressed = [kill, acknowledge, ...(reconcile?.tasks ?? [])].flatMap((task) => task?.task_id.value ?? []);
  return {
    type: Call.Type[type] as SentCall['type'],
    atMs,
    offerIds: (accept ?? decline)?.offer_ids?.map(({ value }) => value) ?? [],
    taskIds: [...addressed, ...launched.map(({ taskId }) => taskId)],
    launched,
    operations: accept?.operations ?? [],
    uuid: acknowledge ? Buffer.from(acknowledge.uuid).toString('hex') : undefined,
  };
}

/** As the real client does with a whole cluster's offers. */
function inParts(event: SchedulerEvent): SchedulerEvent[] {
  if (event.type !== 'offers' || event.offers.length < 3) return [event];
  return [
    { type: 'offers', offers: event.offers.slice(0, 2), hasMore: true },
    { type: 'offers', offers: event.offers.slice(2) },
  ];
}

interface Attempt {
  readonly listener: SubscriptionListener;
  frameworkId: string | undefined;
  stream?: Stream;
  isSubscribed: boolean;
  /** Its SUBSCRIBE landed when another scheduler had the lease. */
  isUsurped?: boolean;
}

/** Stands in for the HTTP client. Events keep their order, and calls do not. */
export class Link implements Master {
  hasUnansweredSubscribe = false;
  /** How long its next SUBSCRIBE takes to reach the master. It lands even if the scheduler has given up by then. */
  subscribeDelayMs = 0;
  /** Offers that the scheduler has heard of and not answered, with when it heard. */
  readonly heldOffers = new Map<string, number>();
  readonly #world;
  readonly #clock: ProcessClock;
  readonly #store: StoreClient;
  #attempt: Attempt | undefined;
  #lastEventAtMs = 0;

  constructor(world, clock: ProcessClock, store: StoreClient) {
    this.#world = world;
    this.#clock = clock;
    this.#store = store;
  }

  subscribe(frameworkId: string | undefined, listener: SubscriptionListener) {
    if (!this.#attempt) void this.#connect({ listener, frameworkId, isSubscribed: false }, 0);
  }

  unsubscribe() {
    const stream = this.#attempt?.stream;
    this.#attempt = undefined;
    this.heldOffers.clear();
    this.#world.time.after(this.#latency(), () => stream?.close());
  }

  /** The connection breaks, and the scheduler notices. */
  cut() {
    if (this.#attempt?.stream) this.#lose(this.#attempt);
  }

  async send(call: SchedulerCall) {
    const { time, network, referee, calls, mesos } = this.#world;
    const attempt = this.#attempt;
    if (!attempt?.isSubscribed) throw new MesosError('not-subscribed', 'There is no stream.');
    const bytes = encodeCall(attempt.frameworkId!, call);
    const sent = describeCall(bytes, time.nowMs);
    calls.push(sent);
    referee.require(!attempt.isUsurped, `${sent.type} was sent on a stream that was taken from a successor`);
    referee.checkSent(sent, this.#mayLead);
    for (const offerId of sent.offerIds) this.heldOffers.delete(offerId);

    const fate = network.isDown ? 'failed' : network.fateOf(sent);
    let isTaken = fate === 'dropped';
    const latencyMs = this.#latency();
    time.after(fate === 'late' ? this.#world.chance.between(100, 4000) : latencyMs, () => {
      if (fate === 'dropped' || fate === 'failed') return;
      isTaken = mesos.call(attempt.stream!, bytes);
      if (isTaken) referee.noteLanded(sent);
    });
    await this.#clock.sleep(latencyMs + this.#latency());
    if (!isTaken || fate === 'answer-lost') throw new MesosError('connection-lost', 'The call got no answer.');
  }

  acknowledgeBatch(acks: PackedIds, done: AcksCallback) {
    const errors = new Map();
    const sending = Array.from({ length: countPacked(acks) }, (_, index) =>
      this.send({ type: 'acknowledge', ...unpackIds(acks, index) }).catch((error) => errors.set(index, error)),
    );
    void Promise.all(sending).then(() => done(errors));
  }

  /** Delivers an event on the current stream, as if the master had sent it. */
  inject(event: SchedulerEvent) {
    if (this.#attempt) this.#carry(this.#attempt, event);
  }

  /** A scheduler whose lease was taken early cannot know that until the lease would have run out. */
  get #mayLead() {
    const { time, store } = this.#world;
    return this.#store.isHolder || (store.leaseMs !== Infinity && time.nowMs < this.#store.leaseEndMs);
  }

  #latency() {
    return this.#world.chance.between(...this.#world.network.latencyMs);
  }

  async #connect(attempt: Attempt, delayMs: number) {
    const { time, network, mesos, referee } = this.#world;
    this.#attempt = attempt;
    await this.#clock.sleep(delayMs);
    const isAllowed = await attempt.listener.beforeSubscribe!().then(
      () => true,
      () => false,
    );
    if (this.#attempt !== attempt) return;
    referee.require(!isAllowed || this.#mayLead, 'A scheduler that does not lead subscribed');
    if (isAllowed && this.subscribeDelayMs > 0) {
      const onItsWay = new Promise<void>((resolve) => time.after(this.subscribeDelayMs, resolve));
      this.subscribeDelayMs = 0;
      await onItsWay;
    }
    attempt.isUsurped = !this.#store.isHolder;
    if (isAllowed && !network.isDown) {
      attempt.stream = mesos.subscribe(
        attempt.frameworkId,
        this.#world.roles,
        {
          onEvent: (event) => {
            referee.noteEvent(event);
            inParts(event).forEach((part, index) => {
              this.#lastEventAtMs += index;
              this.#carry(attempt, part);
            });
            if (event.type === 'update' && this.#world.chance.happens(network.duplicateRate)) {
              this.#world.time.after(this.#world.chance.between(0, 3000), () => this.#carry(attempt, event));
            }
          },
          onEnd: () => this.#inOrder(() => this.#lose(attempt)),
        },
        this.#world.settings.principal,
      );
    }
    if (this.#attempt !== attempt) attempt.stream?.close();
    else if (!attempt.stream) void this.#connect({ ...attempt }, 200);
  }

  #inOrder(run: () => void) {
    const { nowMs } = this.#world.time;
    this.#lastEventAtMs = Math.max(this.#lastEventAtMs, nowMs + this.#latency());
    this.#clock.setTimer(this.#lastEventAtMs - nowMs, run);
  }

  #carry(attempt: Attempt, event: SchedulerEvent) {
    this.#inOrder(() => {
      if (this.#attempt !== attempt) return;
      if (event.type === 'subscribed') [attempt.frameworkId, attempt.isSubscribed] = [event.frameworkId, true];
      else if (event.type === 'error') this.unsubscribe();
      else if (event.type === 'offers') {
        for (const { message } of event.offers) this.heldOffers.set(message.id.value, this.#world.time.nowMs);
      } else if (event.type === 'rescind') {
        this.heldOffers.delete(event.offerId);
        this.#world.referee.noteRescind(event.offerId);
      }
      if (event.type !== 'update') attempt.listener.onEvent(event);
      else attempt.listener.onUpdates!(UpdateBatch.from([event.update]));
    });
  }

  #lose(attempt: Attempt) {
    if (this.#attempt !== attempt) return;
    this.unsubscribe();
    const { listener, frameworkId, isSubscribed } = attempt;
    void this.#connect({ listener, frameworkId, isSubscribed: false }, 50);
    if (isSubscribed) listener.onDisconnected(new MesosError('connection-lost', 'The stream broke.'));
  }
}
