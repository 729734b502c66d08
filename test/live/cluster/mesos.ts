// Real mesos-master and mesos-agent daemons on loopback, with no isolation and no ZooKeeper.
import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { until } from '@paceline/test-programs';
import {
  ALLOCATION_INTERVAL_MS,
  freePorts,
  operate,
  planHosts,
  type Cluster,
  type ClusterOptions,
  type Host,
} from './cluster.js';
import { killMarked, markOf } from './marked-processes.js';
import { sweptDir } from './swept-dir.js';

const LOOPBACK = '127.0.0.1';
const SHOWN_LOG_LINES = 25;

const environmentOf = (folder: string, ip: string) => ({
  PATH: process.env.PATH,
  LIBPROCESS_IP: ip,
  ...markOf(folder),
});
const domainOf = (name?: string) => name && JSON.stringify({ fault_domain: { region: { name }, zone: { name } } });
const logTail = (folder: string) =>
  readFileSync(`${folder}.log`, 'utf8').split('\n').slice(-SHOWN_LOG_LINES).join('\n');

/** Resolves once `isUp`. The daemon gets none of the caller's variables, since it would read MESOS_BIN as a flag. */
async function startDaemon(program: string, folder: string, flags, isUp: () => Promise<unknown>) {
  const args = Object.entries({ ...flags, hostname: flags.ip, work_dir: join(folder, 'work') }).flatMap(
    ([name, value]) => (value === undefined ? [] : `--${name}=${String(value)}`),
  );
  const log = openSync(`${folder}.log`, 'a');
  const daemon = spawn(program, args, { env: environmentOf(folder, flags.ip), stdio: ['ignore', log, log] });
  closeSync(log);
  let end: unknown;
  daemon.once('error', (error) => (end = error)).once('exit', (code, signal) => (end = code ?? signal));
  await until(
    () => {
      if (end !== undefined) throw new Error(`${program} ended with ${String(end)}\n${logTail(folder)}`);
      return isUp().catch(() => false);
    },
    () => `${program} to come up\n${logTail(folder)}`,
  );
  return daemon;
}

export async function startMesosCluster(bin: string, options: ClusterOptions): Promise<Cluster> {
  const { regions, offerTimeoutMs, quota, hiddenRole } = options;
  const { dir, sweep } = sweptDir();
  const masterFolder = join(dir, 'master');
  const folderOf = ({ hostname }: Host) => join(dir, hostname);
  onTestFinished(sweep);
  const hosts = await planHosts(options);
  // Each daemon has an address of its own, and keeps its port when it is started again.
  const masterPort = await freePorts(2);
  const url = `http://${LOOPBACK}:${masterPort}`;
  const daemons = new Map<Host, ChildProcess>();

  const startMaster = () => {
    const flags = {
      ip: LOOPBACK,
      port: masterPort,
      allocation_interval: `${ALLOCATION_INTERVAL_MS}ms`,
      offer_timeout: offerTimeoutMs && `${offerTimeoutMs}ms`,
      domain: domainOf(regions?.[0]),
      acls: hiddenRole && JSON.stringify({ view_roles: [{ principals: { type: 'ANY' }, roles: { type: 'NONE' } }] }),
      agent_ping_timeout: '2secs',
      max_agent_ping_timeouts: 3,
    };
    return startDaemon(resolve(bin, 'mesos-master'), masterFolder, flags, () => operate(url, 'GET_HEALTH'));
  };
  const activeIds = async ({ hostname }: Host) => {
    const { agents = [] } = await operate(url, 'GET_AGENTS');
    return agents.flatMap(({ active, agent_info }) =>
      active && agent_info.hostname === hostname ? agent_info.id.value : [],
    );
  };
  const startAgent = async (host: Host) => {
    const folder = folderOf(host);
    const flags = {
      master: `${LOOPBACK}:${masterPort}`,
      ip: host.hostname,
      port: masterPort + 1,
      resources: host.resources,
      domain: domainOf(host.region),
      runtime_dir: join(folder, 'run'),
      fetcher_cache_dir: join(folder, 'fetch'),
      launcher_dir: resolve(bin),
      launcher: 'posix',
      isolation: 'posix/cpu,posix/mem',
      containerizers: 'mesos',
      systemd_enable_support: false,
      registration_backoff_factor: '50ms',
      executor_environment_variables: JSON.stringify(environmentOf(folder, host.hostname)),
    };
    const before = await activeIds(host);
    const isUp = async () => (await activeIds(host)).some((id) => !before.includes(id));
    daemons.set(host, await startDaemon(resolve(bin, 'mesos-agent'), folder, flags, isUp));
  };

  await startMaster();
  if (quota) {
    await operate(url, 'UPDATE_QUOTA', {
      quota_configs: [{ role: quota.role, limits: { cpus: { value: quota.cpus } } }],
    });
  }
  await Promise.all(hosts.map(startAgent));
  const acks = async () => {
    const metrics = await (await fetch(`${url}/metrics/snapshot`)).json();
    const countOf = (kind: string) => metrics[`master/${kind}_status_update_acknowledgements`];
    return { valid: countOf('valid'), invalid: countOf('invalid') };
  };
  onTestFinished(async () => expect((await acks()).invalid, 'acks that Mesos found invalid').toBe(0));
  // The last to be added runs first, so the logs are still there.
  onTestFinished(({ task }) => {
    if (task.result?.state !== 'fail') return;
    for (const folder of [masterFolder, ...hosts.map(folderOf)]) console.error(`${folder}.log\n${logTail(folder)}`);
  });
  return {
    url,
    hosts,
    dir,
    env: markOf(dir),
    async failOver() {
      await killMarked(masterFolder);
      await startMaster();
    },
    partition: (host) => void daemons.get(host)!.kill('SIGSTOP'),
    heal: (host) => void daemons.get(host)!.kill('SIGCONT'),
    async reinstall(host) {
      // The agent goes first, so that it cannot report the death of its tasks.
      daemons.get(host)!.kill('SIGKILL');
      await killMarked(folderOf(host));
      rmSync(folderOf(host), { recursive: true });
      await startAgent(host);
    },
    acks,
    publicState: async () => (await fetch(`${url}/state`)).text(),
  };
}
