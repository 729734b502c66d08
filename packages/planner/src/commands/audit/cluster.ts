// What the commands for pools, hosts and the whole cluster record.
import type { Owners } from '../../events/owners.js';
import type { Change } from '../../records/log.js';
import type { HostRecord } from '../../records/stored.js';
import { countInDoubt, givenUpText } from './doubts.js';
import type { Recorders } from './trail.js';

type SwitchCommand = 'setLaunchesPaused' | 'subscribeRestored' | 'confirmRecovery' | 'requestFleet' | 'moveFleet';

export const CLUSTER_RECORDERS: Recorders<'setPools' | 'deletePool' | 'setHostModes' | SwitchCommand> = {
  setPools: () => (pools) =>
    pools.flatMap(({ name, action }) =>
      action === 'none' ? [] : [{ action: `pool.${action}`, object: name, pools: [name] }],
    ),
  deletePool: (_owners, name) => () => [{ action: 'pool.delete', object: name, pools: [name] }],

  setHostModes(owners, hostnames, mode, request) {
    const watches = [...new Set(hostnames)].map((name) => watchHost(owners, name, mode, request?.force === true));
    return () => watches.flatMap((listChanges) => listChanges());
  },

  setLaunchesPaused: ({ controls }, paused) =>
    watch(paused ? 'launches.pause' : 'launches.resume', () => controls.record.launchesPaused),
  subscribeRestored: ({ controls }) => watch('recovery.subscribe', () => controls.record.restore),
  confirmRecovery({ controls, doubts, strays }) {
    const isAwaited = controls.isHeld || doubts.safeguard.unconfirmed.size + strays.safeguard.unconfirmed.size > 0;
    return () => (isAwaited ? [{ action: 'recovery.confirm', object: 'cluster', pools: [] }] : []);
  },
  requestFleet: ({ controls }, request) =>
    watch(request === 'STOP_REQUESTED' ? 'fleet.stop' : 'fleet.start', () => controls.record.fleet.status),
  // The scheduler takes these steps by itself, after a request that has its record.
  moveFleet: () => () => [],
};

function watch(action: string, read: () => unknown): () => Change[] {
  const before = read();
  return () => (read() === before ? [] : [{ action, object: 'cluster', pools: [] }]);
}

function watchHost(owners: Owners, hostname: string, mode: HostRecord['mode'], isForced: boolean): () => Change[] {
  const { hosts } = owners.cluster;
  const read = (): string => {
    const { mode, drain } = hosts.get(hostname) ?? {};
    // Undraining also ends the rest of a host whose tasks kept failing.
    const isResting = [...hosts.agentsOn(hostname)].some(({ rest }) => rest);
    return JSON.stringify([mode, drain?.actor, drain?.reason, drain?.deadline?.atMs, isResting]);
  };
  const before = read();
  const givenUp = isForced ? countInDoubt(owners, ({ agent }) => agent.info.hostname === hostname) : 0;
  const action = mode === 'up' ? 'host.undrain' : 'host.drain';
  return () =>
    givenUp > 0 || read() !== before ? [{ action, object: hostname, detail: givenUpText(givenUp), pools: [] }] : [];
}
