import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJobs, parsePools } from '@paceline/jobspec';
import { expect, it } from 'vitest';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { runInProcess } from './cli/support.js';

const WEB = { id: '/prod/web', cmd: './serve', instances: 3 };
const DB = { id: '/prod/db', cmd: './db', tty: true };

function convert(content: object | string, ...flags: string[]) {
  return runInProcess(['convert', fileWith(content, 'apps.json'), ...flags]);
}

it('prints one app as one JSON job, and nothing else', async () => {
  const { code, stdout, stderr } = await convert(WEB, '--json');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(JSON.parse(stdout)).toMatchObject({ name: 'prod-web', instances: 3 });
});

it('names what it refuses, prints the other apps, and fails', async () => {
  const { code, stdout, stderr } = await convert({ apps: [WEB, DB] });
  expect(code).toBe(1);
  expect(parseJobs(stdout)).toMatchObject([{ name: 'prod-web' }]);
  expect(stderr).toMatch(/\/prod\/db is refused:\n {2}unsupported: tty: .*\n.*1 of 2 jobs.*--lossy/);
});

it('lists what it drops when lossy, and can import at zero instances', async () => {
  const { code, stdout, stderr } = await convert([WEB, DB], '--lossy', '--zero-instances');
  expect(code).toBe(0);
  expect(parseJobs(stdout).map(({ instances }) => instances)).toEqual([0, 0]);
  expect(stderr).toContain('dropped: tty');
});

it('names the file that is broken or missing', async () => {
  expect(await convert('{ "id": ')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('apps.json: line 1'),
  });
  const missing = await runInProcess(['convert', join(temporaryDir(), 'none.json')]);
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining('none.json cannot be read') });
});

it("prints a folder's jobs or its pools, and says what to do next", async () => {
  const folder = temporaryDir();
  const defaultConfig = { resource: { cpuLimit: 1, memLimitMb: 64 }, command: { value: './work' } };
  writeFileSync(join(folder, 'job.json'), JSON.stringify({ name: 'report', instanceCount: 1, defaultConfig }));
  writeFileSync(join(folder, 'pool.yaml'), 'name: ml\nresources: [{ kind: cpu, limit: 4 }]');

  const jobs = await runInProcess(['convert', folder]);
  expect(parseJobs(jobs.stdout)).toMatchObject([{ name: 'report', pool: 'ml' }]);
  expect(jobs).toMatchObject({ code: 0, stderr: expect.stringContaining('--only pools | paceline pool set -') });
  for (const args of [[folder, '--only', 'pools'], [join(folder, 'pool.yaml')]]) {
    const { stdout, stderr } = await runInProcess(['convert', ...args]);
    expect(parsePools(stdout)).toMatchObject([{ spec: { name: 'ml', limit: { cpus: 4 } } }]);
    expect(stderr).toContain('give this output to "paceline pool set"');
  }
});

it('prints a note once, with the jobs that have it', async () => {
  const apps = ['a', 'b', 'c'].map((id) => ({ id, cmd: './serve', cpus: 0, mem: id === 'c' ? 64 : 0 }));
  expect((await convert(apps, '--from', 'marathon')).stderr).toMatch(
    /^For all 3 converted jobs:\n {2}note: cpus: .*\nFor 2 converted jobs \(\/a, \/b\):\n {2}note: mem: .*\n$/,
  );
});
