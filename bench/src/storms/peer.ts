import { Child } from '../harness/child.js';
import { startMaster } from '../harness/master-process.js';
import { Meter } from '../harness/meter.js';
import type { Scope } from '../harness/scope.js';
import { Watch } from '../harness/watch.js';
import { EXAMPLE_FRAMEWORK_PATH } from '../paths.js';
import type { Round } from '../report/result.js';
import type { Contender } from '../rounds.js';
import type { Storm } from './storm.js';

/** Another framework. Its command runs in a shell, which finds MESOS_MASTER and TASKS in its environment. */
export interface Peer {
  readonly name: string;
  readonly command: string;
  readonly env?: Readonly<Record<string, string>>;
}

export function goPeerAt(path: string): Peer {
  return { name: 'Go peer', command: 'exec "$PEER" -master "$MESOS_MASTER" -tasks "$TASKS"', env: { PEER: path } };
}

/** It ends with its last task, before its CPU time can be read, so only the master's figures are kept. */
export function exampleContender(storm: Storm, patienceMs: number): Contender {
  const peer = {
    name: 'Example framework',
    command: 'exec "$NODE" "$PEER" "$MESOS_MASTER" "$TASKS" ./run >/dev/null',
    env: { NODE: process.execPath, PEER: EXAMPLE_FRAMEWORK_PATH },
  };
  return {
    name: peer.name,
    async run(scope) {
      const round = await runPeer(scope, peer, storm, patienceMs);
      return { ...round, figures: { ...round.figures, cpuUsPerTask: undefined, peakMemoryMiB: undefined } };
    },
  };
}

export function peerContender(peer: Peer, storm: Storm, patienceMs: number): Contender {
  return { name: peer.name, isPeer: true, run: (scope) => runPeer(scope, peer, storm, patienceMs) };
}

async function runPeer(scope: Scope, peer: Peer, { cluster, tasks }: Storm, patienceMs: number): Promise<Round> {
  const master = await startMaster(scope, cluster);
  const child = new Child(scope, peer.command, [], {
    name: 'The peer',
    shell: true,
    mayExit: true,
    env: { ...process.env, ...peer.env, MESOS_MASTER: master.url, TASKS: String(tasks) },
  });
  // As for our scheduler, starting the program is neither timed nor counted.
  await scope.until('the peer to subscribe to $MESOS_MASTER', () => master.call('isSubscribed'));
  const watch = await Watch.start(scope, { master, meter: new Meter(child.pid), patienceMs });
  const round = await watch.finish(tasks);
  // The first thread of another runtime, or of a shell, means nothing.
  return { ...round, figures: { ...round.figures, mainThreadUsPerTask: undefined } };
}
