import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startFakeMaster } from '@paceline/fake-master';

const MAIN = fileURLToPath(new URL('../dist/main.js', import.meta.url));

/** Each agent has room for two of the example's tasks. */
async function startMaster(options = {}) {
  const master = await startFakeMaster({
    agents: 2,
    resources: 'cpus:1;mem:256',
    allocationIntervalMs: 10,
    ...options,
  });
  onTestFinished(() => master.close());
  return master;
}

async function runExample(...args) {
  const child = execa(process.execPath, [MAIN, ...args], { reject: false, lines: true });
  onTestFinished(() => void child.kill());
  const { exitCode, stdout, stderr } = await child;
  return { exitCode, ends: stdout.map((line) => line.replace(/-\d+ /, ' ')).sort(), stderr };
}

const succeeded = (count) => Array.from({ length: count }, (_, instance) => `job-${instance} succeeded`);

describe('the example framework', () => {
  it('runs more real commands than fit at once, each once, and acknowledges every update', async () => {
    const master = await startMaster({ execute: true });
    const result = await runExample(master.url, '9', 'test "$PELOTON_JOB_ID" = job');
    expect(result).toEqual({ exitCode: 0, ends: succeeded(9), stderr: [] });
    const { launches, invalidTasks, acknowledgements, calls } = master.ledger.read();
    expect([launches, invalidTasks, acknowledgements, calls.TEARDOWN]).toEqual([9, 0, 27, 1]);
  });

  it('fails when a command does', async () => {
    const master = await startMaster();
    expect(await runExample(master.url, '1', 'exit 3')).toMatchObject({ exitCode: 1, ends: ['job-0 failed'] });
  });

  it('launches again when the master drops an ACCEPT without a word', async () => {
    const master = await startMaster({ agents: 1 });
    master.faults.dropCalls({ call: 'ACCEPT' });
    const running = runExample(master.url, '1', 'true');
    await expect.poll(() => master.ledger.read().droppedCalls).toBe(1);
    // The master still counts that offer as outstanding.
    master.faults.rescindOffers();
    expect(await running).toMatchObject({ exitCode: 0, ends: ['job-0 lost', 'job-0 succeeded'] });
  });

  it('replaces the task of an agent that was lost while the stream was down', async () => {
    const hosts = [];
    const behaviour = ({ hostname }) => ({ durationMs: hosts.push(hostname) === 1 ? Infinity : 0 });
    const master = await startMaster({ behaviour });
    const running = runExample(master.url, '1', 'true');
    await expect.poll(() => master.ledger.read().acknowledgements).toBe(2);
    master.faults.dropStream();
    master.faults.partitionAgent({ agent: hosts[0] });
    expect(await running).toMatchObject({ exitCode: 0, ends: ['job-0 succeeded', 'job-0 unreachable'] });
  });
});
