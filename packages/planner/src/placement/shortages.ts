import type { Shortage } from '@paceline/taskbuilder';
import type { Obstacle } from './stages.js';

/** `where` says of the amounts what they are: "free", "on offer", or "in all". */
export function shortOf(shortages: readonly Shortage[], prefix: string, where: string, baseDistance: number): Obstacle {
  const lacks = ({ resource, needed, available }: Shortage): string => {
    const unit = resource === 'mem' || resource === 'disk' ? ' MiB of' : '';
    if (resource.startsWith('port ')) return `its ${resource} is not free`;
    return `it has ${available}${unit} ${resource} ${where}, and a task needs ${needed}`;
  };
  return {
    obstacle: `${prefix} ${shortages.map(({ resource }) => resource).join(' and ')}`,
    resources: shortages.map(({ resource }) => resource),
    lacks: shortages.map(lacks).join('; '),
    distance: baseDistance + Math.max(...shortages.map(({ needed, available }) => 1 - available / needed)),
  };
}
