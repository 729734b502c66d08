// Arithmetic on scalars by name.
import type { Need } from '@paceline/taskbuilder';
import type { Amounts } from '../records/volumes.js';

export const NOTHING: Amounts = {};

export function milliOf(amounts: Amounts, name: string): number {
  return Object.hasOwn(amounts, name) ? (amounts[name] ?? 0) : 0;
}

function combined(a: Amounts, b: Amounts, join: (a: number, b: number) => number): Amounts {
  const all = Object.keys({ ...a, ...b }).map((name) => [name, join(milliOf(a, name), milliOf(b, name))] as const);
  return Object.fromEntries(all.filter(([, milli]) => milli > 0));
}

export const plus = (a: Amounts, b: Amounts): Amounts => combined(a, b, (x, y) => x + y);
export const larger = (a: Amounts, b: Amounts): Amounts => combined(a, b, Math.max);
/** What `a` has more than `b`. */
export const beyond = (a: Amounts, b: Amounts): Amounts => combined(a, b, (x, y) => x - y);
export const isNothing = (amounts: Amounts): boolean => Object.keys(amounts).length === 0;
export const covers = (a: Amounts, b: Amounts): boolean => isNothing(beyond(b, a));

/** Revocable cpus are left out, since they cannot be reserved. */
export function amountsOf(need: Need | undefined): Amounts {
  return need ? Object.fromEntries(need.scalarsMilli.map(({ name, milli }) => [name, milli])) : NOTHING;
}

export function asNeed(amounts: Amounts): Need {
  const scalarsMilli = Object.entries(amounts).map(([name, milli]) => ({ name, milli }));
  return { scalarsMilli, revocableCpusMilli: 0, dynamicPorts: 0, staticPorts: [] };
}
