import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import zookeeper from 'node-zookeeper-client';
import { freePort } from '@paceline/loopback/port';
import { readRecording } from './recordings.js';

const JAR = '/usr/share/java/zookeeper.jar';

/** For `describe.skipIf`. In CI nothing is skipped, so a missing ZooKeeper fails there. */
export const skipZooKeeper = !existsSync(JAR) && process.env.CI !== 'true';
if (skipZooKeeper) console.warn("Skipping the tests that need ZooKeeper: install Debian's zookeeper package.");

/** Starts Debian's ZooKeeper on loopback, with its data in a temporary folder. */
export async function startZooKeeper() {
  if (!existsSync(JAR)) throw new Error("ZooKeeper is missing: install Debian's zookeeper package.");
  const folder = mkdtempSync(join(tmpdir(), 'paceline-zookeeper-'));
  const port = await freePort();
  const config = {
    dataDir: folder,
    clientPort: port,
    clientPortAddress: '127.0.0.1',
    tickTime: 100,
    maxSessionTimeout: 60_000,
    forceSync: 'no',
    'admin.enableServer': false,
  };
  const lines = Object.entries(config).map(([key, value]) => `${key}=${value}\n`);
  writeFileSync(join(folder, 'zoo.cfg'), lines.join(''));
  const flags = ['-Xmx128m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', JAR];
  const server = spawn('java', [...flags, 'org.apache.zookeeper.server.ZooKeeperServerMain', 'zoo.cfg'], {
    cwd: folder,
    stdio: 'ignore',
  });
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(server, 'exit');
  while (!(await isServing(port))) {
    if (server.exitCode !== null) throw new Error(`ZooKeeper exited with code ${server.exitCode}.`);
    await sleep(100);
  }
  const client = zookeeper.createClient(`127.0.0.1:${port}`, { sessionTimeout: 60_000 });
  client.connect();
  await once(client, 'connected');

  return {
    port,
    /** Creates a znode, and any missing parents. */
    async create(path, data = '') {
      await promisify(client.mkdirp.bind(client))(path.slice(0, path.lastIndexOf('/')) || '/');
      await promisify(client.create.bind(client))(path, Buffer.from(data));
    },
    remove: (path) => promisify(client.remove.bind(client))(path, -1),
    /** Lets only the holder of a `user:digest` identity use a znode. */
    restrict: (path, id) =>
      promisify(client.setACL.bind(client))(path, [
        new zookeeper.ACL(zookeeper.Permission.ALL, new zookeeper.Id('digest', id)),
      ]),
    async stop() {
      const disconnected = once(client, 'disconnected');
      client.close();
      await disconnected;
      kill();
      await exited;
      process.off('exit', kill);
      rmSync(folder, { recursive: true });
    },
  };
}

/** The znodes of two real masters, by name, leader first, with their ports replaced by these. */
export function recordedMasterZnodes(leaderPort, standbyPort) {
  const { znodes } = readRecording('leader-redirect').find((line) => line.znodes);
  const ports = { 15050: leaderPort, 15060: standbyPort };
  return Object.keys(znodes)
    .sort()
    .map((name) => ({ name, data: znodes[name].replace(/\b150[56]0\b/g, (port) => ports[port]) }));
}

function isServing(port) {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => socket.write('srvr'));
    socket.setTimeout(1000, () => socket.destroy());
    socket.on('data', (answer) => resolve(answer.includes('Zookeeper version')));
    socket.on('error', () => resolve(false)).on('close', () => resolve(false));
  });
}
