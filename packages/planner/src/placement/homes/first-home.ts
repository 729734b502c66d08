// The filter for an instance that has no volumes yet, and so may go to any agent that can hold them.
import { toMilli } from '@paceline/core';
import type { VolumeSpec } from '@paceline/jobspec';
import type { Agent } from '../../cluster/agent.js';
import { required } from '../../records/assert.js';
import { amountsOf, plus } from '../../volumes/amounts.js';
import type { PendingGroup } from '../pending-group.js';
import type { Obstacle, OfferFilter, Surroundings } from '../stages.js';
import { Visit } from './visit.js';
import { poolAtLimit } from './wishes.js';

export function diskLackOf({ name, type, size }: VolumeSpec): string {
  return `it has no free ${type} disk of ${size} MiB for the volume ${name}`;
}

/** The largest choose first, or a small one could take the only disk that suits them. */
export const bySize = (specs: readonly VolumeSpec[]): VolumeSpec[] => specs.toSorted((a, b) => b.size - a.size);

const withoutDisk = (spec: VolumeSpec): Obstacle => ({
  obstacle: `without a free ${spec.type} disk of ${spec.size} MiB`,
  lacks: diskLackOf(spec),
  distance: 1,
});

function findObstacle({ job, template }: PendingGroup, agent: Agent, around: Surroundings): Obstacle | undefined {
  const letdown = around.volumes.letdownOn(job.name, agent.info.id);
  if (letdown !== undefined)
    return { obstacle: 'avoided after a volume could not be made there', lacks: letdown, distance: 1 };
  if (around.volumes.unsentOn.has(agent.info.id))
    return { obstacle: 'about to get another volume', lacks: 'another volume is made there first', distance: 0 };

  const visit = new Visit(around, agent, template.role ?? '');
  if (visit.offers.length === 0) {
    // Only `why` asks without an offer.
    const isLacking = ({ type, size }: VolumeSpec): boolean =>
      type !== 'root' && !agent.info.storage.disks.some((disk) => disk.type === type && disk.sizeMiB >= size);
    const lacking = template.volumes.find(isLacking);
    return lacking && withoutDisk(lacking);
  }

  const builder = visit.newBuilder(template.need.part);
  let milli = amountsOf(template.taskNeed);
  for (const spec of bySize(template.volumes)) {
    const { name: id, path, size, type } = spec;
    const sizeMiB = builder.createVolume({ id, path, sizeMiB: size, type }, { trial: id });
    if (sizeMiB === undefined) return withoutDisk(spec);
    milli = plus(milli, { disk: toMilli(sizeMiB) });
  }
  const [shortage] = builder.reserve(template.taskNeed.scalarsMilli, { trial: 'task' });
  if (shortage) {
    const lacks = `it has ${shortage.available} ${shortage.resource} that can be reserved, and a task needs ${shortage.needed}`;
    return { obstacle: `short of ${shortage.resource} to reserve`, lacks, distance: 1 };
  }
  const pool = poolAtLimit(job, milli);
  if (pool === undefined) return undefined;
  return { obstacle: `beyond the limit of ${pool}`, lacks: `its disks would take ${pool} past its limit`, distance: 1 };
}

export const canHoldVolumes: OfferFilter = {
  count: (group, { agent }, around) =>
    group.template.volumes.length === 0 ? Infinity : Number(!findObstacle(group, agent, around)),
  explain: (group, { agent }, around) => required(findObstacle(group, agent, around), 'what the agent lacks'),
};
