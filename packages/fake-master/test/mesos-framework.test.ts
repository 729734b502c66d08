import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryDir } from '@paceline/testkit/temporary';
import { startFakeMaster } from '../src/index.js';

// It resubscribes for ever and cannot be closed, so it gets a process of its own.
const FRAMEWORK = `
const { Scheduler, Mesos } = require('mesos-framework');
const [masterUrl, port, path] = process.argv.slice(1);
const commandInfo = new (Mesos.getMesos().CommandInfo)(null, null, true, 'true');
const scheduler = new Scheduler({
  masterUrl,
  port,
  logging: { path, fileName: 'log', level: 'error' },
  tasks: { hello: { commandInfo, resources: { cpus: 0.5, mem: 64, disk: 0, ports: 1 } } },
});
scheduler.on('ready', () => scheduler.subscribe());
scheduler.on('error', (error) => console.log(error));
scheduler.on('update', ({ status }) => console.log(status.state));
`;

test('the npm package mesos-framework subscribes and runs a task to its end', async () => {
  const master = await startFakeMaster({ execute: true });
  const logs = temporaryDir();
  const { hostname, port } = new URL(master.url);
  const child = execa(process.execPath, ['-e', FRAMEWORK, hostname, port, logs], {
    cwd: import.meta.dirname,
    reject: false,
  });
  let output = '';
  child.stdout.on('data', (data) => (output += data));
  onTestFinished(async () => {
    child.kill();
    await child;
    await master.close();
  });
  await expect.poll(() => output, { timeout: 50_000 }).toBe('TASK_STARTING\nTASK_RUNNING\nTASK_FINISHED\n');
  await expect.poll(() => master.ledger.read()).toMatchObject({ launches: 1, acknowledgements: 3 });
});
