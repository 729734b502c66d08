// Persistent volumes in words.
import type { JobView, VolumeView } from '@paceline/api';
import { counted } from '@paceline/text';
import { table } from './format.js';

export function volumeTable(volumes: readonly VolumeView[]): string[] {
  return table(volumes, [
    ['ID', (volume) => volume.id],
    ['POOL', (volume) => volume.pool],
    ['JOB', (volume) => volume.job],
    ['INSTANCE', (volume) => volume.instance],
    ['NAME', (volume) => volume.name],
    ['SIZE', ({ sizeMiB, type }) => `${sizeMiB} MiB${type === 'root' ? '' : ` (${type})`}`],
    ['HOST', (volume) => volume.hostname],
    ['STATE', (volume) => volume.state],
    ['DETAIL', (volume) => volume.detail],
  ]);
}

export function describeVolume({ name, instance, job, hostname, sizeMiB }: VolumeView): string {
  return `the volume "${name}" of instance ${instance} of ${job} (${sizeMiB} MiB on ${hostname})`;
}

/** Such as "2 attached, 1 detached". */
export function volumeStatesText(volumes: readonly VolumeView[]): string | undefined {
  const counts = new Map<string, number>();
  for (const { state } of volumes) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [...counts].map(([state, count]) => `${count} ${state}`).join(', ') || undefined;
}

/** What a change says of the volumes that it leaves without a task: those of instance `from` and above. */
export function keptVolumeLines({ name }: JobView, volumes: readonly VolumeView[], from: number): string[] {
  const kept = volumes.filter(({ instance, state }) => instance >= from && state !== 'destroying');
  if (kept.length === 0) return [];
  const sizeMiB = kept.reduce((total, volume) => total + volume.sizeMiB, 0);
  return [
    `The data stays in ${counted(kept.length, 'volume')} of ${sizeMiB} MiB in all, and an instance that returns gets its own back.`,
    `See "paceline volumes ${name}". Only "paceline volume destroy ID" erases one and frees its disk.`,
  ];
}
