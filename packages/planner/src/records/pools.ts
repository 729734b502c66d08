import type { PoolSpec } from '@paceline/jobspec';

/** A pool is stored as its file gave it. `default` exists without a record, until somebody changes it. */
export type PoolRecord = PoolSpec;
