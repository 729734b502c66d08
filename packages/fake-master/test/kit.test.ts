import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { test } from 'vitest';
import { startFakeMaster } from '../src/index.js';

const check = createRequire(import.meta.url).resolve('@paceline/mesos-kit/check');

// The scenarios mostly wait, so the suites run side by side. Only those of `workloads` listen on a port.
test.concurrent.for([
  { suite: '.', count: 68 },
  { suite: 'workloads', count: 36 },
  { suite: 'edges', count: 29 },
])(
  'all $count scenarios of the suite $suite get the answers of real Mesos',
  { timeout: 240_000 },
  async ({ suite, count }, { expect, onTestFinished }) => {
    const master = await startFakeMaster({
      execute: true,
      volumeIsolators: false,
      resources: 'cpus:4;mem:1024;disk:2048;ports:[31000-31009];cpus(prod):2;mem(prod):512;ports(prod):[32000-32001]',
      attributes: 'rack:r1;gen:3',
    });
    onTestFinished(() => master.close());
    const args = [check, master.url, '--suite', join(dirname(check), suite)];
    const { all } = await execa(process.execPath, args, { all: true, reject: false, timeout: 230_000 });
    expect(all).toBe(`conformance: ${count} passed, 0 failed`);
  },
);
