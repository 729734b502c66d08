import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { AgentClient } from '@paceline/mesos';
import { expect, onTestFinished, test } from 'vitest';
import { Framework, task } from '@paceline/mesos-kit/framework';
import { isAlive } from '@paceline/testkit/processes';
import { startFakeMaster } from '../src/index.js';
import { AWARE, brief, secretFileAt } from './harness.js';

const WAIT_MS = 30_000;
const QUICKLY = { delay_seconds: 0, interval_seconds: 0.05, grace_period_seconds: 0 };

async function run(command, fields, options) {
  const master = await startFakeMaster({ execute: true, ...options });
  const client = new AgentClient();
  onTestFinished(() => Promise.all([master.close(), client.close()]));
  const framework = new Framework(master.url);
  await framework.subscribe({ capabilities: AWARE });
  const { offers } = (await framework.next('OFFERS', WAIT_MS)).offers;
  const offer = offers.at(-1);
  await framework.launch(offer, [task(offer, 't', command, fields)]);
  const place = {
    agentUrl: `http://${offer.hostname}:${offer.url.address.port}`,
    frameworkId: framework.id.value,
    executorId: 't',
  };
  const readPart = (file, offset = 0, length = 1e6) => client.readSandboxFile({ ...place, file, offset, length });
  const read = async (file) => (await readPart(file)).data.toString();
  return { master, framework, offers, read, readPart, follow: (last) => framework.follow('t', last, WAIT_MS) };
}

test("a task's output can be read in parts after it has ended, and nothing outside its sandbox can", async () => {
  const { follow, read, readPart } = await run(
    'head -c 70000 /dev/zero; echo $MESOS_EXECUTOR_ID >&2; ln -s /bin/sh out',
  );
  await follow();
  expect(await read('stderr')).toBe('t\n');
  expect(await readPart('stdout')).toMatchObject({ size: 70_000, data: { length: 65_536 } });
  expect((await readPart('stdout', 69_990)).data).toHaveLength(10);
  await expect(read('out')).rejects.toMatchObject({ code: 'outside-sandbox' });
});

test('without a shell, the arguments are the whole argv', async () => {
  const { follow, read } = await run(undefined, {
    command: { shell: false, value: 'echo', arguments: ['zero', '$HOME', 'a b'] },
  });
  await follow();
  expect(await read('stdout')).toBe('$HOME a b\n');
});

test.each([
  ['a missing program', { command: { shell: false, value: '/no/such/program' } }, 'FAILED'],
  ['an image', { container: { type: 'DOCKER', docker: { image: 'busybox' } } }, 'FAILED CONTAINER_LAUNCH_FAILED'],
  ['a user that the machine lacks', { command: { value: 'true', user: 'nobody-here' } }, 'DROPPED EXECUTOR_TERMINATED'],
  [
    'a secret file outside the sandbox',
    { container: secretFileAt('../key', { value: { data: '' } }) },
    'FAILED CONTAINER_LAUNCH_FAILED',
  ],
  ['a NUL in the command', { command: { value: 'a\0b' } }, 'FAILED CONTAINER_LAUNCH_FAILED'],
  [
    'an executor that exits',
    { command: undefined, executor: { executor_id: { value: 'e' }, command: { value: 'exit 7' } } },
    'FAILED EXECUTOR_TERMINATED',
  ],
])('%s fails the task', async (_name, fields, end) => {
  const { follow } = await run('true', fields);
  expect(brief((await follow()).at(-1))).toBe(end);
});

test('a task that ignores SIGTERM is killed after its grace period', async () => {
  const kill_policy = { grace_period: { nanoseconds: 2e8 } };
  const { framework, follow, read } = await run('trap "" TERM; echo ready; sleep 60', { kill_policy });
  await expect.poll(() => read('stdout')).toBe('ready\n');
  await framework.call('KILL', { task_id: { value: 't' } });
  expect((await follow()).at(-1)).toMatchObject({
    state: 'TASK_KILLED',
    message: 'Command terminated with signal Killed',
  });
});

test('a kill signals the whole tree, waits for the first process only, and ends the rest a little later', async () => {
  const child = `trap "sleep 0.1; echo late" TERM; echo $$; while :; do sleep 0.05; done`;
  const kill_policy = { grace_period: { nanoseconds: 600e9 } };
  const { framework, follow, read } = await run(`setsid sh -c '${child}'; true`, { kill_policy });
  await expect.poll(() => read('stdout')).toMatch(/\n/);
  const pid = await read('stdout');
  await framework.call('KILL', { task_id: { value: 't' } });
  expect((await follow()).at(-1).message).toBe('Command terminated with signal Terminated');
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(await read('stdout')).toBe(`${pid}late\n`);
});

test('HTTP and TCP health checks probe the port, and a general check reports what it found', async () => {
  let status = 204;
  const server = createServer(({ url }, response) =>
    response.writeHead(url === '/' ? 302 : status, { location: '/up' }).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address();

  const tcp = await run('sleep 60', { health_check: { type: 'TCP', tcp: { port }, ...QUICKLY } });
  expect((await tcp.follow(({ healthy }) => healthy)).at(-1).healthy).toBe(true);
  const general = await run('sleep 60', { check: { type: 'HTTP', http: { port }, ...QUICKLY } });
  expect((await general.follow(({ reason }) => reason)).at(-1).check_status).toEqual({
    type: 'HTTP',
    http: { status_code: 204 },
  });
  const http = await run('sleep 60', {
    health_check: { type: 'HTTP', http: { port }, ...QUICKLY, consecutive_failures: 1 },
  });
  await http.follow(({ healthy }) => healthy);
  status = 500;
  expect((await http.follow()).map(brief).slice(1)).toEqual(['KILLING', 'KILLED unhealthy']);
});

test("a command check inherits the task's variables, and its own win", async () => {
  const environmentOf = (values) => ({ variables: Object.entries(values).map(([name, value]) => ({ name, value })) });
  const check = { value: 'test "$A $B" = "task check"', environment: environmentOf({ B: 'check' }) };
  const { follow } = await run(undefined, {
    command: { value: 'sleep 60', environment: environmentOf({ A: 'task', B: 'task' }) },
    health_check: { type: 'COMMAND', command: check, ...QUICKLY },
  });
  expect((await follow(({ healthy }) => healthy !== undefined)).at(-1).healthy).toBe(true);
});

test('a health check that hangs fails at its timeout', async () => {
  const health_check = {
    type: 'COMMAND',
    command: { value: 'sleep 60' },
    ...QUICKLY,
    timeout_seconds: 0.1,
    consecutive_failures: 1,
  };
  expect(brief((await (await run('sleep 60', { health_check })).follow()).at(-1))).toBe('KILLED unhealthy');
});

test('agents have names that reach them, and share the ports out', async () => {
  const { offers, follow, read } = await run(
    'echo there',
    {},
    { agents: 3, resources: 'ports:[31000-31003,31010-31011]' },
  );
  expect(new Set(offers.map(({ hostname }) => hostname)).size).toBe(3);
  expect(offers.map(({ resources }) => resources[0].ranges.range)).toEqual(
    [31000, 31002, 31010].map((begin) => [{ begin, end: begin + 1 }]),
  );
  await follow();
  expect(await read('stdout')).toBe('there\n');
  const agents = [{ resources: 'ports:[1-5]' }, { resources: 'ports:[5-9]' }];
  await expect(startFakeMaster({ execute: true, agents })).rejects.toThrow('its own ports');
});

test('closing leaves no process and no sandbox', async () => {
  const { master, read } = await run('trap "" TERM; sleep 60 & echo $$ $! $PWD; wait');
  await expect.poll(() => read('stdout')).toMatch(/\n/);
  const [shell, child, folder] = (await read('stdout')).trim().split(' ');
  expect([isAlive(shell), isAlive(child), existsSync(folder)]).toEqual([true, true, true]);
  await master.close();
  await expect.poll(() => [isAlive(shell), isAlive(child), existsSync(folder)]).toEqual([false, false, false]);
});

test('what a task leaves in the background ends with it', async () => {
  const { follow, read } = await run('sleep 60 & echo $!');
  await follow();
  const pid = (await read('stdout')).trim();
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test('commands are not run for a whole network', async () => {
  await expect(startFakeMaster({ execute: true, host: '0.0.0.0' })).rejects.toMatchObject({ code: 'bad-option' });
});

test('a task gets its secrets as variables and files, and its checks inherit them unless they have their own', async () => {
  const reference = { type: 'REFERENCE', reference: { name: 'db' } };
  const variables = [{ name: 'TOKEN', type: 'SECRET', secret: reference }];
  const check = { value: 'test -z "$TOKEN"', environment: { variables } };
  const fields = {
    command: { value: 'echo $TOKEN $(cat certs/key); sleep 60', environment: { variables } },
    container: secretFileAt('certs/key', reference),
    health_check: { type: 'COMMAND', command: { value: 'test "$TOKEN" = sesame' }, ...QUICKLY },
    check: { type: 'COMMAND', command: { command: check }, delay_seconds: 0 },
  };
  const { follow, read } = await run(undefined, fields, { secrets: { db: 'sesame' } });
  // Whichever of the two reports second repeats the other's result.
  const statuses = await follow(({ healthy, check_status }) => healthy && check_status.command.exit_code === 0);
  expect(statuses.at(-1)).toMatchObject({ healthy: true, check_status: { command: { exit_code: 0 } } });
  await expect.poll(() => read('stdout')).toBe('sesame sesame\n');
});
