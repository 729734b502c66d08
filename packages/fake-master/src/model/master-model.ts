import { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import { systemClock } from '../clock.js';
import type { AgentSpec, MasterModelOptions } from '../options.js';
import type { Call, OperatorCall } from '../wire/messages.js';
import { spanOf } from '../wire/spans.js';
import { encodeStrictly } from '../wire/strict.js';
import type { AgentConfig } from './agent.js';
import { addAgent } from './agent-link.js';
import { AgentPlanner, type AgentPlan } from './agent-plan.js';
import { allocate } from './allocator.js';
import { ACCEPTED, badRequest, type Answer } from './answer.js';
import { Cluster, type MasterAddress } from './cluster.js';
import { faultsOf, type Faults } from './faults.js';
import type { EventSink } from './framework.js';
import type { Ledger } from './ledger.js';
import { handleOperatorCall, type OperatorContext } from './operator.js';
import { admitAgent, agentsOf, shutDownAgent, tasksOf, type AgentSummary, type TaskSummary } from './roster.js';
import { acknowledgeInPlace, handleSchedulerCall, UNPARSABLE, type CallContext } from './scheduler-calls.js';
import { reservationsIn, volumesIn, type ReservationSummary, type VolumeSummary } from './storage.js';

const AGENT_PORT = 5051;
const NO_LEADER: Answer = { status: 503, text: 'No leader elected' };

export interface OperatorAnswer extends Answer {
  readonly response?: v1.master.Response | undefined;
}

/**
 * A master and its simulated agents, with no sockets. A call is its encoded bytes, a message, or Mesos' JSON form.
 * Given a virtual clock, the same seed and calls give the same events.
 */
export class MasterModel {
  readonly faults: Faults;
  readonly ledger: Ledger;
  readonly #cluster: Cluster;
  readonly #planner: AgentPlanner;

  constructor(options: MasterModelOptions = {}) {
    this.#cluster = new Cluster(options, options.clock ?? systemClock, undefined, allocate);
    this.#planner = new AgentPlanner(options, false);
    this.faults = faultsOf(this.#cluster);
    this.ledger = this.#cluster.books;
    for (const plan of this.#planner.initial()) addAgent(this.#cluster, withPort(plan));
  }

  /** On 200 the sink has been opened, and has had its first events. */
  subscribe(call: Call | Uint8Array, sink: EventSink): Answer {
    const copying: EventSink = {
      open: (streamId, disconnect) => sink.open(streamId, disconnect),
      event: (record) => sink.event(Buffer.from(record)),
      flush: () => sink.flush?.(),
      close: (how) => sink.close(how),
    };
    return this.#schedulerCall(call, { sink: copying });
  }

  /** Any call but SUBSCRIBE. The events that it causes at once reach the sink before this returns. */
  call(call: Call | Uint8Array, streamId: string | undefined): Answer {
    return this.#schedulerCall(call, { streamId, sink: NO_SINK });
  }

  operator(call: OperatorCall | Uint8Array): OperatorAnswer {
    const answer = this.#answer(v1.master.Call, call, (bytes) => operate(this.#cluster, bytes, {}));
    return { ...answer, response: answer.body && v1.master.Response.decode(answer.body) };
  }

  addAgent(spec: AgentSpec = {}): AgentSummary {
    return admitAgent(this.#cluster, withPort(this.#planner.another(spec)));
  }

  /** Shuts an agent down, by id or hostname. Its tasks are lost. */
  removeAgent(agent: string): void {
    shutDownAgent(this.#cluster, agent);
  }

  agents(): AgentSummary[] {
    return agentsOf(this.#cluster);
  }

  /** Every task that is live, or whose end is not yet acknowledged. */
  tasks(): TaskSummary[] {
    return tasksOf(this.#cluster);
  }

  /** Every dynamic reservation that the agents really have, with or without a volume. */
  reservations(): ReservationSummary[] {
    return reservationsIn(this.#cluster);
  }

  volumes(): VolumeSummary[] {
    return volumesIn(this.#cluster);
  }

  /** Cancels every timer. */
  close(): void {
    this.#cluster.clock.close();
  }

  #schedulerCall(call: Call | Uint8Array, context: CallContext): Answer {
    return this.#answer(v1.scheduler.Call, call, (bytes) =>
      acknowledgeInPlace(this.#cluster, spanOf(bytes), context)
        ? ACCEPTED
        : handleSchedulerCall(this.#cluster, bytes, context),
    );
  }

  #answer(codec: Parameters<typeof encodeStrictly>[0], call: object, handle: (bytes: Buffer) => Answer): Answer {
    if (this.#cluster.cancelElection) return NO_LEADER;
    let bytes: Uint8Array;
    try {
      bytes = call instanceof Uint8Array ? call : encodeStrictly(codec, call);
    } catch (error) {
      return badRequest(`Failed to convert JSON into Call protobuf: ${messageOf(error)}`);
    }
    return handle(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  }
}

function withPort(plan: AgentPlan): AgentConfig {
  return { ...plan, port: AGENT_PORT + plan.namesakes };
}

const NO_SINK: EventSink = {
  open() {
    throw new TypeError('A SUBSCRIBE needs a sink: pass it to subscribe().');
  },
  event: () => undefined,
  close: () => undefined,
};

export function operate(cluster: Cluster, bytes: Uint8Array, context: OperatorContext): Answer {
  let call: OperatorCall;
  try {
    call = v1.master.Call.decode(bytes);
  } catch {
    return UNPARSABLE;
  }
  return handleOperatorCall(cluster, call, context);
}

/** What a master that does not lead answers, or nothing if it leads. */
export function standbyAnswer(cluster: Cluster, masterIndex: number, path: string): Answer | undefined {
  if (masterIndex === cluster.leaderIndex) return cluster.cancelElection && NO_LEADER;
  const { hostname, port } = cluster.masters[cluster.leaderIndex] as MasterAddress;
  return { status: 307, location: `//${hostname}:${port}/master${path}` };
}
