import { FieldReader, tags } from '@paceline/mesos/wire';
import type { PooledOffers } from './offers.js';
import type { Naming } from './task-id.js';
import type { PortSpec, SecretValues, TaskSpec } from './task-spec.js';
import { Blank } from './wire/blank.js';
import type { Text } from './wire/writer.js';

export interface PortBlanks {
  readonly number: Blank;
  readonly text: Blank;
}

/** All that differs between two tasks of one spec, but for their resources. */
export class TaskValues {
  readonly instance = new Blank();
  readonly run = new Blank();
  readonly hostname = new Blank();
  readonly agentId = new Blank();
  readonly #ports: PortBlanks[] = [];

  /** The host port of the spec's port at this index. */
  port(index: number): PortBlanks {
    return (this.#ports[index] ??= { number: new Blank(), text: new Blank() });
  }

  setAgent(offers: PooledOffers): void {
    const { bytes, start, end } = offers.agentId;
    const agentId = new FieldReader(bytes, start, end);
    agentId.find(tags.AgentID.value);
    this.agentId.setSpan(agentId.span());
    this.hostname.setSpan(offers.hostname);
  }

  setPorts(ports: readonly number[]): void {
    for (let index = 0; index < ports.length; index++) {
      const { number, text } = this.port(index);
      number.setVarint(ports[index] as number);
      text.setDecimal(ports[index] as number);
    }
  }
}

/** What a TaskInfo is written from. */
export interface TaskSource {
  readonly spec: TaskSpec;
  readonly job: string;
  readonly taskId: Extract<Text, readonly unknown[]>;
  readonly naming: Naming;
  readonly values: TaskValues;
  readonly secretValues: SecretValues | undefined;
  /** Set in a pod, where `spec.ports` are those of all members. */
  readonly member?: {
    readonly sidecar: string | undefined;
    readonly ownPorts: readonly PortSpec[];
    readonly sharedDirs: readonly string[];
    /** Mesos takes limits only from a member with cgroups of its own, and then all members must have theirs. */
    readonly hasOwnCgroups: boolean;
  };
}
