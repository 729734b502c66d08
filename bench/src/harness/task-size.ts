import type { SimulatedTask } from '@paceline/fake-master';

/** Such as `cpus:1;mem:128;ports:1`. It is the same however the resources are ordered, split or reserved. */
export function sizeOfTask({ resources }: SimulatedTask['info']): string {
  const milliByName = new Map<string, number>();
  for (const { name, scalar, ranges, set } of resources ?? []) {
    let amount = scalar?.value ?? set?.item?.length ?? 0;
    for (const { begin, end } of ranges?.range ?? []) amount += Number(end) - Number(begin) + 1;
    if (amount > 0) milliByName.set(name, (milliByName.get(name) ?? 0) + Math.round(amount * 1000));
  }
  return Array.from(milliByName, ([name, milli]) => `${name}:${milli / 1000}`)
    .sort()
    .join(';');
}
