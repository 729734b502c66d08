import type { AgentInstanceRecord } from '../records/daemons.js';
import { InstanceSet } from './instance-set.js';

/** A daemon's instance numbers by agent. An agent keeps its number while it has no instance, as during a drain. */
export class Roster {
  readonly #byNumber = new Map<number, AgentInstanceRecord>();
  readonly #byAgentId = new Map<string, AgentInstanceRecord>();
  readonly #byAddress = new Map<string | undefined, AgentInstanceRecord>();
  readonly #free = new InstanceSet([[0, 2 ** 30]]);

  get lowestFree(): number {
    return this.#free.lowest ?? 0;
  }

  records(): IterableIterator<AgentInstanceRecord> {
    return this.#byNumber.values();
  }

  numberOn(agentId: string): number | undefined {
    return this.#byAgentId.get(agentId)?.instance;
  }

  agentIdOf(number: number): string | undefined {
    return this.#byNumber.get(number)?.agentId;
  }

  at(address: string | undefined): AgentInstanceRecord | undefined {
    return address === undefined ? undefined : this.#byAddress.get(address);
  }

  /** It takes the place of any record with the same number. */
  set(record: AgentInstanceRecord): void {
    this.delete(record.instance);
    this.#byNumber.set(record.instance, record);
    this.#byAgentId.set(record.agentId, record);
    this.#byAddress.set(record.address, record);
    this.#free.delete(record.instance);
  }

  delete(number: number): void {
    const record = this.#byNumber.get(number);
    if (!record) return;
    this.#byNumber.delete(number);
    this.#byAgentId.delete(record.agentId);
    if (this.#byAddress.get(record.address) === record) this.#byAddress.delete(record.address);
    this.#free.add(number);
  }
}
