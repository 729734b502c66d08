import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { startFakeMaster, startScheduler } from '@paceline/test-programs';
import { listenOnLoopback } from '@paceline/testkit/network';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { prometheusTargets } from '../../src/server/api/v1/prometheus-targets.js';
import { cliAt, service } from '../cli/support.js';

const isSkipped = spawnSync('prometheus', ['--version']).error !== undefined && process.env.CI !== 'true';
if (isSkipped) console.warn("Skipping the test that needs Prometheus: install Debian's prometheus package.");

const port = (name, protocol = 'tcp') => ({ name, protocol, labels: {} });
const SERVICES = [
  {
    job: 'web',
    labels: { 'a.b': 'dot', a_b: 'exact', 'a/b': 'slash', 'größe😀': 'x' },
    ports: [port('http'), port('constructor'), port('dns', 'udp')],
    endpoints: [
      { taskId: 'web-0-1', instance: 0, host: '::1', ports: { http: 80, constructor: 81, dns: 53 } },
      { taskId: 'web-1-2', instance: 1, host: 'localhost', ports: { http: 82 } },
    ],
  },
];

it.each([
  [{}, ['[::1]:80', 'localhost:82', '[::1]:81']],
  [{ port: ['constructor', 'dns'] }, ['[::1]:81']],
  [{ job: ['db'] }, []],
])('lists the TCP ports that %j chooses', (query, targets) => {
  expect([...prometheusTargets(SERVICES, query)].flatMap((group) => group.targets)).toEqual(targets);
});

it('makes valid names of all labels, and prefers the one that needed no change', () => {
  const [{ labels }] = prometheusTargets(SERVICES, {});
  expect(labels).toMatchObject({ __meta_paceline_label_a_b: 'exact', __meta_paceline_label_gr__e_: 'x' });
  expect(Object.keys(labels).filter((name) => !/^\w+$/.test(name))).toEqual([]);
});

it.skipIf(isSkipped)('leads Prometheus, with a read token, to the chosen port of a task', async () => {
  // The task is simulated, and this server stands at its address.
  const scrapes = [];
  const exporter = createServer(({ url }, response) => response.end(`scrapes ${scrapes.push(url)}\n`));
  onTestFinished(() => void exporter.close().closeAllConnections());
  const { host, hostname, port } = new URL(await listenOnLoopback(exporter));
  const resources = `cpus:1;mem:64;ports:[${port}-${port}]`;
  const master = await startFakeMaster({ agents: 1, args: ['--hostname', hostname, '--resources', resources] });
  const [admin, reader] = ['a'.repeat(24), 'r'.repeat(24)];
  const args = ['--tokens-file', fileWith(`ops:admin:${admin}\nprometheus:read:${reader}\n`)];
  const scheduler = await startScheduler({ master: master.url, args, token: admin });
  const labels = { 'team.example/name': 'größe "x"', '1st': '' };
  await scheduler.submit(service('web', { labels, ports: [{ name: 'metrics', labels: { 'scrape-path': '/m' } }] }));
  await scheduler.untilJob('web', (job) => job.counts.ready === 1);

  const cli = cliAt(scheduler.url, { PACELINE_TOKEN: reader });
  expect(await cli.json('endpoints', 'web', '--prometheus')).toMatchObject([{ targets: [host] }]);
  expect(await cli.json('endpoints', '--prometheus', '--port', 'http')).toEqual([]);

  const relabel = (from, to) => ({ source_labels: [`__meta_paceline_${from}`], target_label: to });
  const discovery = {
    url: `${scheduler.url}/v1/endpoints/prometheus?port=metrics`,
    authorization: { type: 'Bearer', credentials: reader },
  };
  const scrape = {
    job_name: 'services',
    scrape_interval: '100ms',
    http_sd_configs: [discovery],
    relabel_configs: [
      relabel('job', '__param_job'),
      relabel('label_team_example_name', '__param_team'),
      relabel('port_label_scrape_path', '__metrics_path__'),
    ],
  };
  const flags = [
    `--config.file=${fileWith({ scrape_configs: [scrape] })}`,
    `--storage.tsdb.path=${temporaryDir()}`,
    '--web.listen-address=127.0.0.1:0',
    '--scrape.discovery-reload-interval=100ms',
  ];
  const prometheus = spawn('prometheus', flags, { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(prometheus, 'exit');
  onTestFinished(async () => void (prometheus.kill('SIGKILL'), await exited));
  let log = '';
  prometheus.stderr.on('data', (chunk) => (log += chunk));

  const scraped = await scheduler.until(
    () => scrapes[0],
    () => `a scrape\n${log}`,
  );
  expect(scraped).toBe(`/m?${new URLSearchParams({ job: 'web', team: 'größe "x"' })}`);
});
