import type { Shortage } from '@paceline/taskbuilder';
import type { Obstacle } from './stages.js';

/** `where` says of the amounts what they are: "free", "on offer", or "in all". */
export function shortOf(shortages: readonly Shortage[], prefix: string, where: string, baseDistance: number): Obstacle {
  const nameOf = ({ resource, part }: Shortage): string => (part ? `${part} ${resource}` : resource);
  const lacks = (shortage: Shortage): string => {
    const { resource, needed, available, part } = shortage;
    const unit = resource === 'mem' || resource === 'disk' ? ' MiB of' : '';
    if (resource.startsWith('port ')) return `its ${resource} is not ${part ? `among its free ${part} ports` : 'free'}`;
    return `it has ${available}${unit} ${nameOf(shortage)} ${where}, and a task needs ${needed}`;
  };
  return {
    obstacle: `${prefix} ${shortages.map(nameOf).join(' and ')}`,
    resources: shortages.map(({ resource }) => resource),
    lacks: shortages.map(lacks).join('; '),
    distance: baseDistance + Math.max(...shortages.map(({ needed, available }) => 1 - available / needed)),
  };
}
