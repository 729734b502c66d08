// All that the master and its agents know. The other files of this folder are functions over it.
import { v1 } from '@paceline/mesos/codec';
import { Timers, type Cancel, type Clock } from '../clock.js';
import { FakeMasterError } from '../errors.js';
import type { VolumeFolders } from '../execute/volume-folders.js';
import type { ClusterOptions } from '../options.js';
import { Random } from '../random.js';
import type { Runtime } from '../tasks/runtime.js';
import type { KnownSecrets } from '../tasks/secrets.js';
import { SimulatedRuntime } from '../tasks/simulated.js';
import { UpdateEncoder } from '../wire/encode-update.js';
import type { Event } from '../wire/messages.js';
import { UpdateIds } from '../wire/update-ids.js';
import type { Agent } from './agent.js';
import { AgentLoad } from './agent-load.js';
import { AwaitedUpdates } from './awaited-updates.js';
import { Books } from './books.js';
import { CallFaults } from './call-faults.js';
import type { Framework } from './framework.js';
import { FrameworkLoad } from './framework-load.js';
import type { InverseOffer, Offer } from './offer.js';
import type { OpenOperation, OperationFailures } from './operation.js';
import { parseQuotaLimits, type QuotaLimit } from './quota-limits.js';
import type { Task } from './task.js';

const DEFAULT_TIMING = {
  allocationIntervalMs: 50,
  heartbeatIntervalMs: 15_000,
  resendIntervalMs: 10_000,
  offerTimeoutMs: Infinity,
  agentReturnTimeoutMs: 600_000,
};

export interface MasterAddress {
  readonly hostname: string;
  readonly port: number;
}

export class Cluster {
  readonly clock: Timers;
  readonly random: Random;
  readonly timing: typeof DEFAULT_TIMING;
  readonly region: string | undefined;
  readonly quotaLimits: readonly QuotaLimit[];
  readonly hiddenRoles: ReadonlySet<string>;
  readonly secrets: KnownSecrets | undefined;
  readonly hasVolumeIsolators: boolean;
  readonly runtime: Runtime;
  readonly updateIds: UpdateIds;
  readonly updateEncoder: UpdateEncoder;
  readonly books: Books;
  readonly awaited = new AwaitedUpdates();
  readonly callFaults: CallFaults;
  /** Runs the allocator, which is passed in because it is built on the functions that schedule it. */
  readonly allocate: () => void;

  masters: readonly MasterAddress[] = [{ hostname: 'localhost', port: 5050 }];
  leaderIndex = 0;
  masterId: string;
  electedMs: number;
  /** Set between a leader's death and the next election. */
  cancelElection: Cancel | undefined;
  /** Counters for ids. */
  readonly next = { framework: 0, agent: 0, offer: 0, task: 0, update: 0 };

  readonly frameworks = new Map<string, Framework>();
  readonly frameworksByStream = new Map<string, Framework>();
  readonly removedFrameworks: Framework[] = [];
  /** Every agent that exists, whatever the master makes of it. */
  readonly agents = new Map<string, Agent>();
  readonly goneAgentIds = new Set<string>();
  readonly offers = new Map<string, Offer>();
  readonly inverseOffers = new Map<string, InverseOffer>();
  readonly operations = new Set<OpenOperation>();
  /** Set where tasks really run. */
  volumeFolders: VolumeFolders | undefined;
  /** Weak, so that a load lasts as long as anything names its owner, even one that was removed. */
  readonly #agentLoads = new WeakMap<Agent, AgentLoad>();
  readonly #frameworkLoads = new WeakMap<Framework, FrameworkLoad>();
  schedule: v1.maintenance.Schedule.$Properties = {};
  readonly downMachines = new Set<string>();

  /** Only these can have something new to offer. */
  changedAgents = new Set<Agent>();
  holdsOffers = false;
  rival:
    { readonly takes: 'refused' | 'freed'; readonly agent: Agent | undefined; readonly holdMs: number } | undefined;
  /** How much later than its cpus the rest of a task's room returns. */
  partGapMs = 0;
  operationDelayMs = 0;
  operationFailures: OperationFailures | undefined;
  allocation: { readonly atMs: number; readonly cancel: Cancel } | undefined;
  resendSweep: { readonly atMs: number; readonly cancel: Cancel } | undefined;
  duplicates: { remaining: number; readonly probability: number } | undefined;

  constructor(
    options: ClusterOptions,
    clock: Clock,
    runtime: Runtime | undefined,
    allocate: (cluster: Cluster) => void,
  ) {
    this.clock = new Timers(clock);
    this.random = new Random(options.seed ?? 0);
    this.timing = timingOf(options);
    this.region = options.masterRegion;
    this.quotaLimits = parseQuotaLimits(options.quotaLimits ?? {});
    this.hiddenRoles = new Set(options.hiddenRoles);
    this.secrets = options.secrets;
    this.hasVolumeIsolators = options.volumeIsolators ?? true;
    this.runtime = runtime ?? new SimulatedRuntime(this.clock, options.behaviour, options.missingUsers);
    this.updateIds = new UpdateIds(this.random.uuidBytes());
    this.updateEncoder = new UpdateEncoder(this.updateIds, this.random.uuid());
    this.books = new Books(
      () => ({ outstandingOffers: this.offers.size, openOperations: this.operations.size }),
      options,
    );
    this.callFaults = new CallFaults(this.random);
    this.allocate = () => allocate(this);
    this.masterId = this.random.uuid();
    this.electedMs = clock.wallMs();
  }

  loadOn(agent: Agent): AgentLoad {
    let load = this.#agentLoads.get(agent);
    if (!load) this.#agentLoads.set(agent, (load = new AgentLoad(agent)));
    return load;
  }

  loadOf(framework: Framework): FrameworkLoad {
    let load = this.#frameworkLoads.get(framework);
    if (!load) this.#frameworkLoads.set(framework, (load = new FrameworkLoad()));
    return load;
  }

  /** Whether the master holds this task, and not another of its id. */
  holds(task: Task): boolean {
    return this.loadOf(task.framework).tasks.get(task.id) === task;
  }

  /** Whether an event for the framework would get through. Nothing is kept for later. */
  reaches({ stream }: Framework): boolean {
    return stream !== undefined && (stream.silentUntilMs === 0 || this.clock.wallMs() >= stream.silentUntilMs);
  }

  send(framework: Framework, event: Event): void {
    if (this.reaches(framework)) framework.stream?.sink.event(v1.scheduler.Event.encode(event).finish());
  }
}

function timingOf(options: ClusterOptions): typeof DEFAULT_TIMING {
  const timing = { ...DEFAULT_TIMING };
  for (const name of Object.keys(timing) as (keyof typeof timing)[]) {
    timing[name] = options[name] ?? timing[name];
    if (!(timing[name] >= 1)) throw new FakeMasterError('bad-option', `${name} must be at least 1 millisecond.`);
  }
  return timing;
}
