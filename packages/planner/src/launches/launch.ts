import type { Claim, Range } from '@paceline/core';
import type { BuildBatch, LaunchRequest, PortRotation } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import { required } from '../records/assert.js';
import type { SealedSecret } from '../records/secrets.js';
import type { SecretTable } from '../secrets/secret-table.js';
import type { Task } from '../tasks/task.js';

const NO_RANGES: readonly Range[] = [];

/**
 * One ACCEPT.
 *
 *     building ─▶ storing ─▶ sent ─▶ answered ─▶ over, at the first update
 *         └──────────┴─▶ over: called off      └─▶ over: declined and reconciled, if it failed or stays silent
 */
export interface Launch {
  readonly id: number;
  readonly claim: Claim;
  readonly refuseSeconds: number;
  tasks: readonly Task[];
  /** Of a gang: all its launches, this one among them. */
  readonly gang: { readonly job: Job; readonly launches: Launch[] } | undefined;
  phase: 'building' | 'storing' | 'sent' | 'answered' | 'over';
  answeredAtMs: number;
  /** Its ACCEPT may have been lost, so its offers are being declined. */
  isBeingVerified?: boolean;
}

/** Work for a builder. Hand its result, or its failure, back to the planner. */
export interface Build {
  readonly batch: BuildBatch;
  /** By the index of a spec in the batch: what to open, and give it as its values. */
  readonly secretsBySpec: ReadonlyMap<number, readonly SealedSecret[]>;
  readonly taskCount: number;
  readonly launches: readonly Launch[];
}

/** What the builder needs of these launches, with each template once. */
export function requestsFor(
  launches: readonly Launch[],
  rotationOn: (agent: Agent) => PortRotation,
  secrets: SecretTable,
): Pick<BuildBatch, 'specs' | 'launches'> & Pick<Build, 'secretsBySpec'> {
  const secretsBySpec = new Map<number, SealedSecret[]>();
  const indexes = new Map<Template, number>();
  const requests = launches.map(({ claim, refuseSeconds, tasks }): LaunchRequest => {
    const groups: { spec: number; instances: number[]; firstRun: number }[] = [];
    let group: (typeof groups)[number] | undefined;
    let groupTemplate: Template | undefined;
    let hasStaticPorts = false;
    let hasDynamicPorts = false;
    for (const { assignment, instance, run } of tasks) {
      const { template, version, own } = required(assignment, "a new task's job");
      if (!group || own || template !== groupTemplate || group.firstRun + group.instances.length !== run) {
        const spec = indexes.get(template) ?? indexes.size;
        indexes.set(template, spec);
        if (template.outline.secrets) secretsBySpec.set(spec, secrets.valuesFor(version, template));
        groups.push((group = { spec, instances: [], firstRun: run, ...(own && { own }) }));
        groupTemplate = template;
        hasStaticPorts ||= template.need.staticPorts.length > 0;
        hasDynamicPorts ||= template.need.dynamicPorts > 0;
      }
      group.instances.push(instance);
    }
    const { agent } = required(tasks[0], "a launch's task");
    const rotation = hasDynamicPorts ? rotationOn(agent) : undefined;
    // Only a static port is looked up in them, and scattered ones cost more to send to a worker than all the rest.
    const agentPorts = hasStaticPorts ? agent.info.ports : NO_RANGES;
    return { offers: claim.offers.map(({ bytes }) => bytes), agentPorts, refuseSeconds, groups, rotation };
  });
  return { specs: [...indexes.keys()].map(({ request }) => request), launches: requests, secretsBySpec };
}
