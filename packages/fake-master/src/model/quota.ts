// Keeps a role's offers within its quota limits.
import type { Kind } from '../resources/kind.js';
import { Pool } from '../resources/pool.js';
import type { Cluster } from './cluster.js';
import type { QuotaLimit } from './quota-limits.js';

function isWithin(role: string | undefined, ancestor: string): boolean {
  return role === ancestor || role?.startsWith(`${ancestor}/`) === true;
}

/** Reservations count whether they are used or not, and revocable resources never do. */
function countsWhenHeld({ role, isRevocable }: Kind): boolean {
  return role === undefined && !isRevocable;
}

function consumedThousandths(cluster: Cluster, { role, name }: QuotaLimit): number {
  const consumed = new Pool();
  for (const agent of cluster.agents.values()) {
    if (!agent.isRegistered) continue;
    consumed.add(agent.total.copy((kind) => isWithin(kind.role, role)));
    const { offers, executors, tasks } = cluster.loadOn(agent);
    for (const holder of [...offers, ...executors]) {
      if (isWithin(holder.role, role)) consumed.add(holder.resources.copy(countsWhenHeld));
    }
    for (const task of tasks) {
      if (task.isCharged && isWithin(task.origin.role, role)) consumed.add(task.resources.copy(countsWhenHeld));
    }
  }
  return consumed.thousandthsOf(name);
}

/** Cuts what would be offered to `role` down to what its limits leave. */
export function trimToQuota(cluster: Cluster, role: string, resources: Pool): void {
  for (const limit of cluster.quotaLimits) {
    if (!isWithin(role, limit.role)) continue;
    let left = Math.max(0, limit.thousandths - consumedThousandths(cluster, limit));
    for (const amount of resources.copy((kind) => kind.name === limit.name && countsWhenHeld(kind)).amounts) {
      const kept = amount.kind.isIndivisible && amount.thousandths > left ? 0 : Math.min(left, amount.thousandths);
      left -= kept;
      resources.subtract(new Pool([{ ...amount, thousandths: amount.thousandths - kept }]));
    }
  }
}
