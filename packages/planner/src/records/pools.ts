/** A share of the cluster, which jobs live in. */
export interface PoolRecord {
  readonly name: string;
}
