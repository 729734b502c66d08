import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { apiAt, startProgram } from '@paceline/test-programs';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';

const EXAMPLE = fileURLToPath(new URL('../../../examples/jobs/database.yaml', import.meta.url));
const eventually = (read: () => unknown) => expect.poll(read, { timeout: 20_000, interval: 50 });

async function startDev(dataDir: string) {
  const program = startProgram(['dev', '--listen', '127.0.0.1:0', '--data-dir', dataDir]);
  await program.until(() => program.lines.some((line) => line.startsWith('Ctrl-C')));
  const url = await program.findUrl();
  return { ...program, ...apiAt(url), url };
}

it("keeps the example database's data until its volume is destroyed", { timeout: 90_000 }, async () => {
  const dataDir = join(temporaryDir(), 'state');
  let dev = await startDev(dataDir);
  async function paceline(words: string, code = 0) {
    const { stdout, stderr, ...ended } = await startProgram([...words.split(' '), '--url', dev.url]).ended;
    expect(ended.code, stdout + stderr).toBe(code);
    return stdout + stderr;
  }
  const running = async () => (await dev.get('/v1/jobs/database/tasks?state=running')).items[0];
  async function call(init?: RequestInit) {
    const { hostname, ports } = await running();
    return (await fetch(`http://${hostname}:${ports[0]}/greeting`, init)).text();
  }
  async function expectDataAfter(event: () => Promise<unknown>) {
    const before = await running();
    await event();
    await eventually(async () => (await running()).taskId).not.toBe(before.taskId);
    await eventually(call).toBe('hello');
    expect((await running()).hostname).toBe(before.hostname);
  }

  await paceline(`run ${EXAMPLE} --wait`);
  await call({ method: 'PUT', body: 'hello' });
  const [{ id }] = (await dev.get('/v1/volumes')).items;
  expect(await paceline('status database')).toMatch(/Volumes:? +1 attached/);
  expect(await paceline(`volume destroy ${id}`, 1)).toContain((await running()).taskId);

  await expectDataAfter(async () => {
    const log = await paceline('logs database');
    process.kill(Number(/Process (\d+)/.exec(log)![1]), 'SIGKILL');
  });
  await expectDataAfter(() =>
    paceline(`run ${fileWith(`${readFileSync(EXAMPLE, 'utf8')}env: { NEW: x }\n`, 'db.yaml')}`),
  );
  await expectDataAfter(async () => {
    expect(await paceline('stop database --wait')).toContain('The data stays in 1 volume');
    expect(await paceline('volumes database')).toMatch(/database +0 +data +64 MiB .* detached/);
    await paceline('start database');
  });
  await expectDataAfter(async () => {
    await dev.stop('SIGKILL');
    dev = await startDev(dataDir);
  });

  expect(await paceline('delete database --wait')).toContain('paceline volume destroy');
  expect(await paceline(`volume destroy ${id} --dry-run`)).toContain('Would erase the volume "data" of instance 0');
  const files = () => readdirSync(join(dataDir, 'volumes'), { recursive: true }).join();
  expect(files()).toContain('starts');
  expect(await paceline(`volume destroy ${id} --wait`)).toContain('It is gone.');
  await eventually(files).not.toContain('starts');
  expect(await paceline('volumes')).toContain('No volumes');
  expect(await paceline('volumes databse', 1)).toContain('databse');
});
