import type { ResourceTotals } from '@paceline/core';

export interface Usage {
  cpusMilli: number;
  memMilli: number;
  gpusMilli: number;
}

export const noUsage = (): Usage => ({ cpusMilli: 0, memMilli: 0, gpusMilli: 0 });

export function usageOf({ scalarsMilli }: Pick<ResourceTotals, 'scalarsMilli'>): Usage {
  const milli = (name: string): number => scalarsMilli.get(name) ?? 0;
  return { cpusMilli: milli('cpus'), memMilli: milli('mem'), gpusMilli: milli('gpus') };
}

export function usageWithout(whole: Usage, part: Usage): Usage {
  const rest = (key: keyof Usage): number => Math.max(0, whole[key] - part[key]);
  return { cpusMilli: rest('cpusMilli'), memMilli: rest('memMilli'), gpusMilli: rest('gpusMilli') };
}

export function addUsage(total: Usage, usage: Readonly<Usage>, times: number): void {
  total.cpusMilli += usage.cpusMilli * times;
  total.memMilli += usage.memMilli * times;
  total.gpusMilli += usage.gpusMilli * times;
}
