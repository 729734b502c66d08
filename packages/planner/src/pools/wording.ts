import { grouped } from '@paceline/text/numbers';
import type { Pool } from './pool.js';

export const numberText = (milli: number): string => grouped(milli / 1000);

/** Such as "8 cpus" or "4,096 MiB of mem". */
export function amountText(milli: number, resource: string): string {
  return `${numberText(milli)}${resource === 'mem' || resource === 'disk' ? ' MiB of' : ''} ${resource}`;
}

/** Names a pool of a job's lineage, in a sentence about the job. */
export function poolText(pool: Pool, own: Pool): string {
  return pool === own ? `its pool ${own.name}` : `the pool ${pool.name} above its pool ${own.name}`;
}
