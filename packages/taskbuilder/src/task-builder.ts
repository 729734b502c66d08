import { mergeRanges, type Range, type ReservationOptions, type ResourceTotals } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { tags } from '@paceline/mesos/wire';
import type { NamingOptions, OwnResources } from './batch-types.js';
import { checkName } from './checks.js';
import { invalidTask } from './errors.js';
import { needOf, Room, type PortContext } from './fit.js';
import { TASK_INFOS, writeAccept } from './messages/accept.js';
import { writeTaskDescription, writeTaskShare } from './messages/task-info.js';
import { encodeOffer, PooledOffers, type OfferInput } from './offers.js';
import { asOneTask, hasSidecars } from './pod.js';
import { takeGroupShares, writeLaunchGroup } from './task-group.js';
import { checkTaskId, isCount, parseTaskId, resolveNaming, type Naming } from './task-id.js';
import type { SecretValues, TaskSpec } from './task-spec.js';
import { TaskValues } from './task-values.js';
import { isPort, validateTaskSpec } from './validate.js';
import { validateSecretValues } from './validate-secrets.js';
import { Writer } from './wire/writer.js';

export interface TaskBuilderOptions extends NamingOptions, ReservationOptions {
  /**
   * Every port of the agent, offered or not. A static port among them must be on offer; any other is passed
   * through unclaimed. By default none is known.
   */
  readonly agentPorts?: readonly Range[];
  /** Static ports that tasks still to be built will need, and that are therefore never picked as dynamic ones. */
  readonly staticPorts?: readonly number[];
}

export interface BuildOptions {
  readonly taskId: string;
  /** `job` and `instance` are read from an id of the form `<job>-<instance>-<run>`. With any other id, give both. */
  readonly job?: string;
  readonly instance?: number;
  /** Host ports for dynamic ports, by name. The builder picks the rest. */
  readonly ports?: Readonly<Record<string, number>>;
  /** Needed if the spec has secrets with a `name`. */
  readonly secretValues?: SecretValues | undefined;
  /** The reservation and the persistent volumes that the task runs on. */
  readonly own?: OwnResources | undefined;
}

export interface BuiltTask {
  /** Changes made to it before `encodeAccept` are sent. */
  readonly taskInfo: v1.TaskInfo;
  /** Only a pod has them. Changes made to these are sent too. */
  readonly sidecars?: readonly v1.TaskInfo[];
  /** Every host port, by name. */
  readonly ports: Readonly<Record<string, number>>;
}

export interface AcceptOptions {
  /** How long the master withholds what the tasks leave unused. The default is 5, as in Mesos. */
  readonly refuseSeconds?: number;
}

const USUAL_BYTES = 1024;

/** Builds the tasks of one launch, from offers of one agent and one allocation role. Throws `TaskBuildError`. */
export class TaskBuilder {
  readonly #offers: PooledOffers;
  readonly #naming: Naming;
  readonly #values = new TaskValues();
  readonly #tasks = new Map<string, v1.TaskInfo>();
  /** By the main task's id. */
  readonly #pods = new Map<string, v1.Offer.Operation>();

  constructor(offers: readonly OfferInput[], options: TaskBuilderOptions = {}) {
    this.#offers = new PooledOffers(offers.map(encodeOffer), mergeRanges(options.agentPorts ?? []), options);
    this.#offers.ports.setAside(options.staticPorts ?? []);
    this.#naming = resolveNaming(options);
    this.#values.setAgent(this.#offers);
  }

  /** What is left of the offers. */
  get remaining(): ResourceTotals {
    return this.#offers.totals();
  }

  /** Counts how many further tasks fit now. `staticPortsInUse` are those of the framework's other tasks on the agent. */
  room(staticPortsInUse?: PortContext['staticPortsInUse']): Room {
    const { ports } = this.#offers;
    // The pool knows the agent's range and the ports that were passed through, so it judges each static port.
    const has = (port: number): boolean => !ports.isFree(port, true) || (staticPortsInUse?.has(port) ?? false);
    return new Room(this.remaining, { agentPorts: [], staticPortsInUse: { has }, namedPorts: ports.unpickable() });
  }

  /** Adds a task to the launch. If it throws, it has taken nothing. */
  build(spec: TaskSpec, options: BuildOptions): BuiltTask {
    validateTaskSpec(spec);
    const { taskId, job, instance } = identify(options);
    checkTaskId(taskId, spec, this.#naming);
    if (this.#tasks.has(taskId) || this.#pods.has(taskId))
      throw invalidTask(`The task id ${taskId}`, 'is already used in this launch');
    const { secretValues } = options;
    validateSecretValues(spec, secretValues);
    const given = givenPorts(asOneTask(spec), options.ports ?? {});

    const need = needOf(spec);
    this.#offers.scalars.lend(options.own);
    this.#offers.scalars.check(need);
    const portSpecs = asOneTask(spec).ports ?? [];
    const ports = this.#offers.ports.choose(portSpecs, need, given);
    const values = this.#values;
    values.instance.setDecimal(instance);
    values.setPorts(ports);

    const out = new Writer(USUAL_BYTES);
    const source = { spec, job, taskId: [taskId], naming: this.#naming, values, secretValues };
    const byName = Object.fromEntries(portSpecs.map(({ name }, index) => [name, ports[index] as number]));
    if (hasSidecars(spec)) {
      writeLaunchGroup(out, source, this.#offers, takeGroupShares(this.#offers, spec, need, ports));
      const operation = v1.Offer.Operation.decode(out.finish());
      this.#pods.set(taskId, operation);
      const [taskInfo, ...sidecars] = operation.launch_group?.task_group.tasks as [v1.TaskInfo, ...v1.TaskInfo[]];
      return { taskInfo, sidecars, ports: byName };
    }
    writeTaskDescription(out, source);
    writeTaskShare(out, this.#offers, need, ports);
    const taskInfo = v1.TaskInfo.decode(out.finish());
    this.#tasks.set(taskId, taskInfo);
    return { taskInfo, ports: byName };
  }

  /** The Call that spends the offers on every task built so far. With no task, it declines them. */
  encodeAccept({ refuseSeconds = 5 }: AcceptOptions = {}): Uint8Array {
    const out = new Writer(USUAL_BYTES * (this.#tasks.size + 1));
    out.span(tags.scheduler.Call.framework_id, this.#offers.frameworkId);
    writeAccept(out, this.#offers, refuseSeconds, () => {
      for (const taskInfo of this.#tasks.values()) out.uint32(TASK_INFOS).bytes(v1.TaskInfo.encode(taskInfo).finish());
      return [...this.#pods.values()].map((pod) => v1.Offer.Operation.encode(pod).finish());
    });
    return out.finish();
  }
}

function identify(options: BuildOptions | undefined): { taskId: string; job: string; instance: number } {
  checkName(options?.taskId, 'taskId');
  const { taskId, ...given } = options as BuildOptions;
  const parsed = parseTaskId(taskId);
  const job = given.job ?? parsed?.job;
  const instance = given.instance ?? parsed?.instance;
  if (!job || instance === undefined) {
    throw invalidTask('taskId', 'must have the form <job>-<instance>-<run>, unless job and instance are given');
  }
  if (!isCount(instance)) throw invalidTask('instance', 'must be a whole number from 0');
  return { taskId, job, instance };
}

/** The caller's choices, by their index in the spec's ports. */
function givenPorts({ ports = [] }: TaskSpec, byName: Readonly<Record<string, number>>): (number | undefined)[] {
  const given: (number | undefined)[] = [];
  for (const [name, port] of Object.entries(byName)) {
    const index = ports.findIndex((spec) => spec.name === name && !spec.port);
    if (index < 0) throw invalidTask(`ports.${name}`, "is not one of the spec's dynamic ports");
    if (!isPort(port)) throw invalidTask(`ports.${name}`, 'must be a port number');
    given[index] = port;
  }
  return given;
}
