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

/** A second copy would finish at once. */
async function startLongTask() {
  const tasks = [];
  const master = await startMaster({ behaviour: (task) => ({ durationMs: tasks.push(task) === 1 ? Infinity : 0 }) });
  const running = runExample(master.url, '1', 'true');
  await expect.poll(() => master.ledger.read().acknowledgements).toBe(2);
  return { master, running, task: tasks[0] };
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

  it('waits for the task of an agent that is cut off, and does not run it again', async () => {
    const { master, running, task } = await startLongTask();
    master.faults.dropStream();
    master.faults.partitionAgent({ agent: task.agentId });
    // The first answer says that it is unreachable, and the second question shows that it is still awaited.
    await expect.poll(() => master.ledger.read().calls.RECONCILE).toBeGreaterThan(1);
    expect(master.ledger.read().launches).toBe(1);
    master.faults.endTask({ taskId: task.taskId, exitCode: 0 });
    master.faults.returnAgent({ agent: task.agentId });
    expect(await running).toMatchObject({ exitCode: 0, ends: ['job-0 succeeded', 'job-0 unreachable'] });
    expect(master.ledger.read().launches).toBe(1);
  });

  it('does not run a task again that the master has forgotten', async () => {
    const { master, task } = await startLongTask();
    master.faults.partitionAgent({ agent: task.agentId });
    master.removeAgent(task.agentId);
    await expect.poll(() => master.ledger.read().calls.RECONCILE).toBeGreaterThan(1);
    expect(master.ledger.read().launches).toBe(1);
  });

  it('fails, and does not run it again, when the agent of a task is removed', async () => {
    const { master, running, task } = await startLongTask();
    master.removeAgent(task.agentId);
    expect(await running).toMatchObject({ exitCode: 1, ends: ['job-0 lost'] });
    expect(master.ledger.read().launches).toBe(1);
  });
});
