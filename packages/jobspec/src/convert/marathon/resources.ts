// What an app, or one container of a pod, asks for.
import { defaultMem, MIN_CPUS } from '../common.js';
import type { Fields } from '../fields.js';

export function convertResources(holder: Fields): Record<string, number> {
  const cpus = holder.number('cpus') ?? 1;
  if (cpus < MIN_CPUS) holder.note('cpus', `raised to ${MIN_CPUS}, the least that a task can have`);
  const [disk, gpus] = [holder.number('disk'), holder.number('gpus')];
  return {
    cpus: Math.max(cpus, MIN_CPUS),
    mem: (holder.number('mem') ?? 128) || defaultMem(holder, 'mem'),
    ...(disk && { disk }),
    ...(gpus && { gpus }),
  };
}
