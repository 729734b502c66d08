// Reloads, backups and `--held`, on two schedulers that share PostgreSQL.
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startFakeMaster, startProgram, startScheduler } from '@paceline/test-programs';
import { usePostgresServer } from '@paceline/testkit/postgres';
import { RELEASED_BACKUPS } from '@paceline/testkit/release';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { cliAt, runInProcess } from './cli/support.js';
import { service } from './serve-support.js';

const postgres = usePostgresServer();

describe.skipIf(postgres.isSkipped)('a leader and a standby', () => {
  let dir, master, store, leader, standby, config, socket, secret;
  const lastBackupOn = async (scheduler) => (await scheduler.metrics()).paceline_last_backup_timestamp_seconds;

  beforeAll(async () => {
    dir = temporaryDir();
    store = await postgres.server().createDatabase();
    ({ url: master } = await startFakeMaster());
    leader = await startScheduler({ master, store, args: ['--held'], waitUntilReady: false });
    [config, socket, secret] = [fileWith(''), join(dir, 'control'), fileWith('one')];
    await leader.until(() => leader.logs('leading')[0]);
    const args = [
      '--config',
      config,
      '--control-socket',
      socket,
      '--agent-principal',
      'a',
      '--agent-secret-file',
      secret,
    ];
    standby = await startScheduler({ master, store, args, waitUntilReady: false });
    await standby.until(() => standby.logs('standby')[0]);
  });
  afterAll(stopAll);

  it('keeps away from Mesos after --held, until it is told to subscribe', async () => {
    expect(await leader.call('getRecovery')).toMatchObject({ restore: 'waiting' });
    expect(leader.logs('subscribed')).toEqual([]);
    await leader.submit(service('web'));
  });

  it('reloads the standby that is named, and not its leader', async () => {
    writeFileSync(config, 'offerHold: 9s\nworkers: 7');
    writeFileSync(secret, 'two');
    const report = { changed: ['offerHold'], needRestart: ['agentSecretFile', 'workers'] };
    expect(await cliAt(standby.url).json('reload')).toEqual(report);
    expect(await cliAt(leader.url).ok('reload', '--control-socket', socket)).toBe('Reloaded. Nothing changed.');
    expect(statSync(socket).mode & 0o777).toBe(0o600);
    expect(leader.logs('reloaded')).toEqual([]);

    writeFileSync(config, 'offerHold: soon');
    const refusal = { code: 1, stderr: expect.stringContaining('line 1, offerHold: Give a duration') };
    expect(await cliAt(standby.url).run('reload')).toMatchObject(refusal);
    expect(await cliAt(`${standby.url},${leader.url}`).run('reload')).toMatchObject({ code: 2 });
  });

  it("takes neither another scheduler's socket nor a file", async () => {
    const serve = ['serve', '--master', master, '--listen', '0', '--data-dir', join(dir, 'd'), '--workers', '0'];
    const start = (path) => startProgram([...serve, '--control-socket', path]).ended;
    expect((await start(socket)).stderr).toContain('another process listens there');
    expect((await start(config)).stderr).toContain('is not a socket');
    expect([socket, config].map(existsSync)).toEqual([true, true]);
  });

  it('counts no backup that was cut short or not saved', async () => {
    const caller = connect(new URL(leader.url).port, '127.0.0.1');
    caller.write('GET /v1/backup HTTP/1.1\r\nHost: localhost\r\n\r\n');
    await once(caller, 'data');
    caller.resetAndDestroy();
    const foreign = fileWith(readFileSync(RELEASED_BACKUPS.SQLite));
    for (const source of [[], ['--store', store]]) {
      const { stderr } = await cliAt(leader.url).run('backup', foreign, '--force', ...source);
      expect(stderr).toContain('It was not replaced');
    }
    expect(await lastBackupOn(leader)).toBe(0);
  });

  it.each([
    ['through a standby', () => cliAt(standby.url).ok('backup', join(dir, 'a'))],
    ['from the store', () => cliAt(standby.url).ok('backup', join(dir, 'b'), '--store', store)],
    ['by a plain download', () => leader.get('/v1/backup')],
  ])('counts a backup %s, on every scheduler', async (_name, backUp) => {
    const startedAtMs = Date.now();
    await backUp();
    await expect.poll(() => lastBackupOn(standby)).toBeGreaterThanOrEqual(startedAtMs / 1000);
    expect(await lastBackupOn(leader)).toBe(await lastBackupOn(standby));
  });

  it('verifies its own backup', async () => {
    expect(await cliAt(leader.url).json('backup', 'verify', join(dir, 'a'))).toMatchObject({ format: 2, jobs: 1 });
  });
});

describe('backup verify', () => {
  const verify = (file) => runInProcess(['backup', 'verify', file]);
  const released = readFileSync(RELEASED_BACKUPS.SQLite);

  it.each(Object.values(RELEASED_BACKUPS))('passes a backup of format 1 (%#)', async (file) => {
    expect(await verify(file)).toMatchObject({ code: 0, stdout: expect.stringMatching(/is whole[^]*Format: +1/) });
  });

  it.each([
    ['cut short', released.subarray(0, -4), /not a whole Paceline backup/],
    ['edited', gzipSync(gunzipSync(released).toString().replace('"format":1', '"format":1 ')), /checksum/],
    ['unpacked', gunzipSync(released), /still compressed/],
  ])('fails one that was %s', async (_name, bytes, message) => {
    expect(await verify(fileWith(bytes))).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });
});
