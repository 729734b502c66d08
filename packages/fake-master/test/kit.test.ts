import { createRequire } from 'node:module';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startFakeMaster } from '../src/index.js';

const check = createRequire(import.meta.url).resolve('@paceline/mesos-kit/check');

test('all 68 scenarios get the answers of real Mesos', { timeout: 240_000 }, async () => {
  const master = await startFakeMaster({
    execute: true,
    resources: 'cpus:4;mem:1024;disk:2048;ports:[31000-31009];cpus(prod):2;mem(prod):512;ports(prod):[32000-32001]',
    attributes: 'rack:r1;gen:3',
  });
  onTestFinished(() => master.close());
  const { all } = await execa(process.execPath, [check, master.url], { all: true, reject: false, timeout: 230_000 });
  expect(all).toBe('conformance: 68 passed, 0 failed');
});
