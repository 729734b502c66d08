// What a task asks for. Tasks share their decoded resources, so each of those is checked and measured once.
import { amountOf, Pool, type Amount } from '../resources/pool.js';
import type { Resource } from '../wire/messages.js';
import { resourceProblem } from './resource.js';

const validAmounts = new WeakMap<Resource, Amount>();

/** The sum of the resources, which must not be changed, or what is wrong with the syntax of one. */
export function demandOf(resources: readonly Resource[]): Pool | string {
  const amounts = new Array<Amount>(resources.length);
  let count = 0;
  for (const resource of resources) {
    let amount = validAmounts.get(resource);
    if (!amount) {
      const problem = resourceProblem(resource);
      if (problem) return problem;
      validAmounts.set(resource, (amount = amountOf(resource)));
    }
    amounts[count++] = amount;
  }
  return Pool.sharing(amounts);
}
