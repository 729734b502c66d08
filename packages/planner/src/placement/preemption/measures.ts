// Everything that a task needs in order to launch, each as one number, so that tasks and offers can be added up.
import { countInRanges, rangesContain, type ResourceTotals } from '@paceline/core';
import type { Need } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import { subtractRanges } from '../../jobs/ranges.js';
import { milliIn } from '../../pools/pool.js';
import type { Task } from '../../tasks/task.js';
import type { Surroundings } from '../stages.js';

/** One thing that an agent has. */
export interface Measure {
  /** Set for a scalar that pools are charged for. */
  readonly resource?: string;
  inNeed(need: Need): number;
  inTask(task: Task): number;
  inTotals(totals: ResourceTotals, agent: Agent): number;
}

function ofNeed(inNeed: Measure['inNeed']): Pick<Measure, 'inNeed' | 'inTask'> {
  return { inNeed, inTask: ({ assignment }) => (assignment ? inNeed(assignment.template.need) : 0) };
}

function scalar(resource: string): Measure {
  const inTotals: Measure['inTotals'] = ({ scalarsMilli }) => scalarsMilli.get(resource) ?? 0;
  return { resource, inTotals, ...ofNeed((need) => milliIn(need, resource)) };
}

const REVOCABLE_CPUS: Measure = {
  ...ofNeed((need) => need.revocableCpusMilli),
  inTotals: (totals) => totals.revocableCpusMilli,
};

function dynamicPorts({ namedPorts }: Surroundings): Measure {
  return {
    inNeed: (need) => need.dynamicPorts,
    inTask: ({ ports, agent }) =>
      ports.filter((port) => rangesContain(agent.info.ports, port) && !rangesContain(namedPorts.ranges, port)).length,
    inTotals: ({ ports }) => countInRanges(subtractRanges(ports, namedPorts.ranges)),
  };
}

/** One outside the agent's range is in no offer, and is free unless a task of ours has it. */
function fixedPort(port: number, { tasks }: Surroundings): Measure {
  return {
    inNeed: (need) => Number(need.staticPorts.includes(port)),
    inTask: ({ ports }) => Number(ports.includes(port)),
    inTotals: ({ ports }, agent) =>
      Number(
        rangesContain(agent.info.ports, port) ? rangesContain(ports, port) : !tasks.on(agent).staticPorts.has(port),
      ),
  };
}

export function measuresOf(need: Need, around: Surroundings): Measure[] {
  return [
    ...need.scalarsMilli.map(({ name }) => scalar(name)),
    ...(need.revocableCpusMilli > 0 ? [REVOCABLE_CPUS] : []),
    ...(need.dynamicPorts > 0 ? [dynamicPorts(around)] : []),
    ...need.staticPorts.map((port) => fixedPort(port, around)),
  ];
}
