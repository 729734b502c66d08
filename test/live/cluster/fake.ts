import { startFakeMaster } from '@paceline/fake-master';
import { afterwards, temporaryDir } from '@paceline/testkit/temporary';
import { ALLOCATION_INTERVAL_MS, operate, planHosts, type Cluster, type ClusterOptions } from './cluster.js';

const NOTICE_MS = 200;

export async function startFakeCluster(options: ClusterOptions): Promise<Cluster> {
  const { regions, offerTimeoutMs, quota, hiddenRole } = options;
  const dir = temporaryDir();
  const hosts = await planHosts(options);
  const master = await startFakeMaster({
    execute: true,
    agents: hosts,
    allocationIntervalMs: ALLOCATION_INTERVAL_MS,
    offerTimeoutMs,
    masterRegion: regions?.[0],
    quotaLimits: quota && { [quota.role]: `cpus:${quota.cpus}` },
    hiddenRoles: hiddenRole === undefined ? [] : [hiddenRole],
  });
  afterwards(() => master.close());
  const { url, faults } = master;
  return {
    url,
    hosts,
    dir,
    env: {},
    failOver: async () => faults.failover({ downMs: NOTICE_MS, agentsReturnAfterMs: NOTICE_MS }),
    partition: ({ hostname }) => faults.partitionAgent({ agent: hostname, noticeAfterMs: NOTICE_MS }),
    heal: ({ hostname }) => faults.returnAgent({ agent: hostname }),
    reinstall: async ({ hostname }) => faults.replaceAgent({ agent: hostname }),
    async acks() {
      const { acknowledgements, calls } = master.ledger.read();
      return { valid: acknowledgements, invalid: (calls.ACKNOWLEDGE ?? 0) - acknowledgements };
    },
    publicState: async () => JSON.stringify([await operate(url, 'GET_FRAMEWORKS'), await operate(url, 'GET_TASKS')]),
  };
}
