// What users can do to hosts.
import { drainUnder } from '../cluster/drains.js';
import type { Owners } from '../events/owners.js';
import { settle } from '../events/settle.js';
import type { HostRecord } from '../records/stored.js';
import { hostsNamed } from '../views/hosts.js';
import { stopTasksPastDeadline } from '../workloads/drain-deadlines.js';
import type { HostRequest } from './types.js';

export function setHostModes(
  owners: Owners,
  hostnames: readonly string[],
  mode: HostRecord['mode'],
  request: HostRequest,
): void {
  const { context, cluster, doubts } = owners;
  for (const host of hostsNamed(owners, hostnames))
    cluster.setHostMode(host.hostname, mode, mode === 'up' ? undefined : drainUnder(host, request, context.nowMs));
  // Before the tasks out of reach are given up, so that a deadline of 0 spares them their retries too.
  stopTasksPastDeadline(owners);
  if (request.force) doubts.giveUpByForce(({ agent }) => hostnames.includes(agent.info.hostname));
  settle(owners);
}
