// `backup`, `restore` and `framework` as programs. What they mean for a cluster is in the files beside this one.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  closeSync,
  copyFileSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { PACELINE, startCluster, stopAll, temporaryDir } from '@paceline/test-programs';
import { paceline, refusal, service, succeed } from './support.js';

let scheduler;
let backup;

beforeAll(async () => {
  ({ scheduler } = await startCluster());
  await scheduler.submit(service(3));
  await scheduler.untilJob('web', ({ counts }) => counts.running === 3);
  backup = join(temporaryDir(), 'backup.jsonl.gz');
  expect(await paceline('backup', backup, '--url', scheduler.url)).toMatchObject({ code: 0 });
});
afterAll(stopAll);

describe('backup', () => {
  it('reads a data directory that is in use, into a file that only its owner can read', async () => {
    const file = join(temporaryDir(), 'direct');
    const { stdout } = await paceline('backup', file, '--data-dir', scheduler.dataDir);
    expect(stdout).toBe(`Saved 1 job and 3 tasks to ${file}.`);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  it('replaces nothing but a regular file, even when forced', async () => {
    const [fifo, link] = ['fifo', 'link'].map((name) => join(temporaryDir(), name));
    execFileSync('mkfifo', [fifo]);
    execFileSync('ln', ['-s', fifo, link]);
    for (const target of [fifo, link]) {
      expect(await paceline('backup', target, '--url', scheduler.url, '--force')).toMatchObject(
        refusal(/not a regular/),
      );
      expect(statSync(target).isFIFO()).toBe(true);
    }
  });

  it('replaces a file only when forced', async () => {
    const file = join(temporaryDir(), 'web.yaml');
    writeFileSync(file, 'name: web');
    expect(await paceline('backup', file, '--url', scheduler.url)).toMatchObject(refusal(/exists.*--force/));
    expect(readFileSync(file, 'utf8')).toBe('name: web');
    const { stdout } = await paceline('backup', file, '--url', scheduler.url, '--force', '--json');
    expect(JSON.parse(stdout)).toEqual({ file, jobs: 1, tasks: 3 });
  });

  it("replaces a backup only with its own framework's", async () => {
    const dir = temporaryDir();
    const [file, other] = [join(dir, 'backup'), ['--data-dir', join(dir, 'other')]];
    copyFileSync(backup, file);
    await succeed('framework', 'set-id', 'other-1', ...other);
    expect(await paceline('backup', file, '--force', ...other)).toMatchObject(refusal(/has framework other-1/));
    await succeed('framework', 'reset', ...other);
    expect(await paceline('backup', file, '--force', ...other)).toMatchObject(refusal(/has no framework/));
    expect(readFileSync(file)).toEqual(readFileSync(backup));
    expect(readdirSync(dir)).toEqual(['backup', 'other']);
    await succeed('backup', file, '--force', '--url', scheduler.url);
  });

  it('closes a file that the shell made for its output to other users', async () => {
    const file = join(temporaryDir(), 'redirected');
    const fd = openSync(file, 'w');
    chmodSync(file, 0o644);
    execFileSync(process.execPath, [PACELINE, 'backup', '-', '--url', scheduler.url], {
      stdio: ['ignore', fd, 'pipe'],
    });
    closeSync(fd);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(await succeed('restore', file, '--data-dir', join(temporaryDir(), 'data'))).toContain('1 job and 3 tasks');
  });

  it('retires no store through the API, or for a backup that it cannot read back', async () => {
    const usage = { code: 2, stderr: expect.stringContaining('--retire works on the store itself') };
    expect(await paceline('backup', join(temporaryDir(), 'f'), '--retire', '--url', scheduler.url)).toMatchObject(
      usage,
    );
    expect(await paceline('backup', '-', '--retire', '--data-dir', scheduler.dataDir)).toMatchObject(usage);
  });

  it.each(['end', 'destroy'])('keeps the old file when half a download ends with %s', async (ending) => {
    const half = readFileSync(backup).subarray(0, 200);
    const server = createServer((_request, response) => response.write(half, () => response[ending]()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const dir = temporaryDir();
    writeFileSync(join(dir, 'old'), 'old');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    expect(await paceline('backup', join(dir, 'old'), '--url', url, '--force')).toMatchObject(refusal(/backup/));
    expect(readdirSync(dir)).toEqual(['old']);
    expect(readFileSync(join(dir, 'old'), 'utf8')).toBe('old');
  });
});

describe('restore', () => {
  it('takes a backup through a pipe', () => {
    const run = (args, input?) => execFileSync(process.execPath, [PACELINE, ...args], { input, stdio: 'pipe' });
    const bytes = run(['backup', '-', '--url', scheduler.url]);
    const printed = run(['restore', '-', '--data-dir', join(temporaryDir(), 'data'), '--json'], bytes);
    expect(JSON.parse(printed.toString())).toEqual({ jobs: 1, tasks: 3 });
  });

  it('creates nothing from a file that is cut or missing', async () => {
    const dir = temporaryDir();
    writeFileSync(join(dir, 'cut'), readFileSync(backup).subarray(0, -10));
    const restore = (name) => paceline('restore', join(dir, name), '--data-dir', join(dir, 'data'));
    expect(await restore('cut')).toMatchObject(refusal(/not a whole Paceline backup/));
    expect(await restore('missing')).toMatchObject(refusal(/Cannot read the backup.*missing/));
    expect(readdirSync(dir)).toEqual(['cut']);
  });

  it("stays out of a scheduler's data directory", async () => {
    const outcome = await paceline('restore', backup, '--data-dir', scheduler.dataDir);
    expect(outcome).toMatchObject(refusal(/Another Paceline process is using/));
  });
});

describe('framework', () => {
  it("shows a running scheduler's id, and finds the store through a settings file", async () => {
    const config = join(temporaryDir(), 'paceline.yaml');
    writeFileSync(config, `dataDir: ${scheduler.dataDir}`);
    const { frameworkId } = await scheduler.get('/v1/status');
    const { stdout } = await paceline('framework', 'show', '--config', config, '--json');
    expect(JSON.parse(stdout)).toEqual({ frameworkId, jobs: 1, liveTasks: 3 });
  });

  it.each(['show', 'reset'])('%s makes no store out of a mistyped directory', async (command) => {
    const dataDir = join(temporaryDir(), 'typo');
    expect(await paceline('framework', command, '--data-dir', dataDir)).toMatchObject(refusal(/There is no store/));
    expect(existsSync(dataDir)).toBe(false);
  });

  it('refuses an id that Mesos could not have given', async () => {
    const outcome = await paceline('framework', 'set-id', 'my framework', '--data-dir', temporaryDir());
    expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining('no spaces') });
  });
});
