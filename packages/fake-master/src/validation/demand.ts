// What a task asks for. Tasks share their decoded resources, so each of those is checked and measured once.
import { amountOf, Pool, type Amount } from '../resources/pool.js';
import { sharedResources } from '../wire/decode-call.js';
import type { Resource } from '../wire/messages.js';
import { resourceProblem } from './resource.js';

interface Valid {
  readonly amount: Amount;
  /** The last demand that ended with this resource. Ports come last, and vary most. */
  demand: Pool | undefined;
}

const validResources = new WeakMap<Resource, Valid>();

/** The sum of the resources, which must not be changed, or what is wrong with the syntax of one. */
export function demandOf(resources: readonly Resource[]): Pool | string {
  const amounts = new Array<Amount>(resources.length);
  let count = 0;
  let valid: Valid | undefined;
  for (const resource of resources) {
    valid = validResources.get(resource);
    if (!valid) {
      const problem = resourceProblem(resource);
      if (problem) return problem;
      valid = { amount: amountOf(resource), demand: undefined };
      if (sharedResources.has(resource)) validResources.set(resource, valid);
    }
    amounts[count++] = valid.amount;
  }
  if (!valid) return new Pool();
  const last = valid.demand?.amounts;
  if (last?.length !== count || last.some((amount, index) => amount !== amounts[index])) valid.demand = undefined;
  return (valid.demand ??= Pool.sharing(amounts));
}
