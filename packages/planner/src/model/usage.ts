import type { Room } from '@paceline/taskbuilder';

export interface Usage {
  cpusMilli: number;
  memMilli: number;
  gpusMilli: number;
}

export const noUsage = (): Usage => ({ cpusMilli: 0, memMilli: 0, gpusMilli: 0 });

export function addUsage(total: Usage, usage: Readonly<Usage>, times: number): void {
  total.cpusMilli += usage.cpusMilli * times;
  total.memMilli += usage.memMilli * times;
  total.gpusMilli += usage.gpusMilli * times;
}

export function holdsUsage(room: Room, { cpusMilli, memMilli, gpusMilli }: Usage): boolean {
  return (
    room.scalarMilli('cpus') >= cpusMilli &&
    room.scalarMilli('mem') >= memMilli &&
    room.scalarMilli('gpus') >= gpusMilli
  );
}
