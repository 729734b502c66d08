import type { Gate } from './gate.js';

/** The settings by which the front door judges a request. */
export interface DoorPolicy {
  readonly gate: Gate;
  readonly hasTokens: boolean;
  /** In lower case. IP addresses always pass: only a name can be rebound. */
  readonly hostnames: ReadonlySet<string>;
  /** Where browsers see us, which differs from the Host header behind some proxies. */
  readonly ownOrigin: string;
  readonly requestsPerSecond: number;
}
