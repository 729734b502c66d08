// Plain accounting for tests: resources as amounts of things that Mesos regards as interchangeable.
import { portsIn } from './reference-builder.js';

/** Thousandths by kind of resource. Each port is a kind of its own. */
export function amountsOf(resources) {
  const amounts = new Map();
  const add = (key, milli) => amounts.set(key, (amounts.get(key) ?? 0) + milli);
  for (const resource of resources) {
    const { scalar, ranges, ...kind } = resource;
    if (scalar) add(JSON.stringify(kind), Math.round(scalar.value * 1000));
    for (const port of portsIn(resource)) add(JSON.stringify({ ...kind, port }), 1000);
  }
  return amounts;
}

/** The kinds of which the tasks use more than was offered. */
export function overdrawn(offers, tasks) {
  const offered = amountsOf(offers.flatMap(({ resources }) => resources));
  const used = amountsOf(tasks.flatMap(({ resources }) => resources));
  return [...used].filter(([kind, milli]) => milli > (offered.get(kind) ?? 0));
}
