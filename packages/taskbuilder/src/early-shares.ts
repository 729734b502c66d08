// A task that may use any resources must not take those that a later task of its launch cannot do without.
import type { TaskGroup } from './batch-types.js';
import { TaskBuildError } from './errors.js';
import { writeTaskShare } from './messages/task-info.js';
import type { PooledOffers } from './offers.js';
import { asOneTask, hasSidecars } from './pod.js';
import { takeGroupShares, type GroupShares } from './task-group.js';
import type { CompiledSpec } from './spec-cache.js';
import { Writer } from './wire/writer.js';

/** A task's resources, taken from the offers and encoded. */
export interface Share {
  readonly ports: number[];
  readonly bytes: Uint8Array | GroupShares;
}

type Plans = readonly (CompiledSpec | TaskBuildError)[];

const USUAL_SHARE_BYTES = 256;

function planWithPart(plans: Plans, group: TaskGroup): CompiledSpec | undefined {
  const plan = plans[group.spec];
  return plan instanceof TaskBuildError || !plan?.need.part || group.own ? undefined : plan;
}

/**
 * Takes the resources of the tasks that keep to one part, if other tasks come before them. A group's list is short of
 * the tasks that do not fit, which then fail in their turn.
 */
export function takeEarlyShares(
  offers: PooledOffers,
  plans: Plans,
  groups: readonly TaskGroup[],
): Map<TaskGroup, Share[]> | undefined {
  let shares: Map<TaskGroup, Share[]> | undefined;
  let isBehindOthers = false;
  for (const group of groups) {
    if (!planWithPart(plans, group)) isBehindOthers = true;
    else if (isBehindOthers) shares = new Map();
  }
  if (!shares) return undefined;
  for (const group of groups) {
    const plan = planWithPart(plans, group);
    if (plan) shares.set(group, takeShares(offers, plan, group.instances.length));
  }
  return shares;
}

function takeShares(offers: PooledOffers, { spec, need }: CompiledSpec, count: number): Share[] {
  const shares: Share[] = [];
  try {
    while (shares.length < count) {
      offers.scalars.check(need);
      const ports = offers.ports.choose(asOneTask(spec).ports ?? [], need);
      if (hasSidecars(spec)) {
        shares.push({ ports, bytes: takeGroupShares(offers, spec, need, ports) });
        continue;
      }
      const out = new Writer(USUAL_SHARE_BYTES);
      writeTaskShare(out, offers, need, ports);
      shares.push({ ports, bytes: out.finish() });
    }
  } catch (error) {
    if (!(error instanceof TaskBuildError)) throw error;
  }
  return shares;
}
