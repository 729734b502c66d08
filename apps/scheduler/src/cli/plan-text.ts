// Plans and differences as lines of text.
import type { Plan } from '@paceline/api';
import { section } from './format.js';

export function planLines(name: string, { summary, changes, instances, etag }: Plan): string[] {
  const moves = Object.entries(instances).flatMap(([verb, count]) => (count > 0 ? [`${verb} ${count}`] : []));
  return [
    `${name}: ${summary}`,
    ...section('Changes', changes.map(changeText)),
    ...(moves.length > 0 ? ['', `Instances: ${moves.join(', ')}`] : []),
    ...(etag !== undefined && changes.length > 0 ? [`To apply exactly this, run it with --if-match ${etag}`] : []),
  ];
}

export function changeText({ path, before, after }: Plan['changes'][number]): string {
  if (before === undefined) return `+ ${path}: ${JSON.stringify(after)}`;
  if (after === undefined) return `- ${path}: ${JSON.stringify(before)}`;
  if (JSON.stringify(before) === JSON.stringify(after)) return `~ ${path}: a hidden value changes`;
  return `~ ${path}: ${JSON.stringify(before)} -> ${JSON.stringify(after)}`;
}
