// Who a scheduler without tokens lets in.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { apiAt, startCluster, startProgram } from '@paceline/test-programs';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { peerUserId } from '../src/server/api/peer-user.js';
import { cliAt } from './cli/support.js';
import { batch, follow } from './serve-support.js';

const NOBODY = 65_534;
const skipOtherUser = (process.platform !== 'linux' || process.getuid() !== 0) && process.env.CI !== 'true';
if (skipOtherUser) console.warn('Only root on Linux can act as another user, so those tests are skipped.');

async function asNobody(script) {
  const options = { uid: NOBODY, gid: NOBODY, cwd: '/', env: {} };
  return (await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], options)).stdout;
}

/** The status that `nobody` gets for each request, which is a method, a path and perhaps a body. */
async function statusesForNobody(url, ...requests) {
  const statuses = await asNobody(`
    for (const [method, path, body] of ${JSON.stringify(requests)}) {
      const answer = await fetch('${url}' + path, { method, body: body && JSON.stringify(body) });
      await answer.arrayBuffer();
      console.log(answer.status);
    }`);
  return statuses.trim().split('\n').map(Number);
}

const GUARDED = [
  ['GET', '/v1/backup'],
  ['GET', '/v1/jobs'],
  ['PUT', '/v1/jobs/theirs', batch('theirs')],
];

describe.skipIf(skipOtherUser)('another user of the machine', () => {
  it('gets the probes and the metrics, and nothing else', async () => {
    const { scheduler } = await startCluster();
    const open = ['/healthz', '/readyz', '/metrics'].map((path) => ['GET', path]);
    expect(await statusesForNobody(scheduler.url, ...open, ...GUARDED)).toEqual([200, 200, 200, 403, 403, 403]);
    expect((await scheduler.get('/v1/jobs')).items).toEqual([]);

    await scheduler.submit(batch('ours'));
    await expect
      .poll(() => scheduler.logs('audit').map(({ actor, status }) => [actor, status]))
      .toEqual([...GUARDED.map(() => [undefined, 403]), ['root', 201]]);
  });

  it('gets nothing through a proxy that runs as root', async () => {
    const { scheduler } = await startCluster();
    for (const header of ['x-forwarded-for', 'forwarded', 'via']) {
      expect((await scheduler.request('GET', '/v1/backup', undefined, { [header]: 'x' })).status).toBe(403);
    }
  });

  it('is an admin under --allow-anonymous, until a reload ends that', async () => {
    const config = fileWith('allowAnonymous: true');
    const { scheduler } = await startCluster({ args: ['--config', config] });
    expect(await statusesForNobody(scheduler.url, ...GUARDED)).toEqual([200, 200, 201]);

    const stream = await follow(`${scheduler.url}/v1/events`);
    writeFileSync(config, '');
    await scheduler.reload();
    expect(await statusesForNobody(scheduler.url, ...GUARDED)).toEqual([403, 403, 403]);
    await expect.poll(() => stream.hasEnded).toBe(true);

    writeFileSync(config, 'allowAnonymous: true');
    expect((await scheduler.reload()).cause).toMatch(/switch authentication off/);
    expect(await statusesForNobody(scheduler.url, ...GUARDED)).toEqual([403, 403, 403]);
  });

  it('can use neither the API of dev nor its master, which runs commands too', async () => {
    const dev = startProgram(['dev', '--listen', '127.0.0.1:0']);
    await dev.until(() => dev.lines.some((line) => line.startsWith('Ctrl-C')));
    const url = /console is at (\S+)/.exec(dev.lines.join('\n'))[1];
    expect(await statusesForNobody(url, ...GUARDED)).toEqual([403, 403, 403]);
    const masterUrl = await dev.until(async () => (await apiAt(url).request('GET', '/v1/status')).body.masterUrl);
    expect(await statusesForNobody(masterUrl, ['POST', '/api/v1/scheduler', {}])).toEqual([401]);
  });

  describe("a connection's user", () => {
    async function connectionOfNobody(listenHost, connectHost, onConnect = '') {
      const server = createServer({ allowHalfOpen: true });
      onTestFinished(() => void server.close());
      await once(server.listen(0, listenHost), 'listening');
      const client = asNobody(`
        import { connect } from 'node:net';
        const socket = connect(${server.address().port}, '${connectHost}', () => { ${onConnect} }).resume();`);
      const [socket] = await once(server, 'connection');
      onTestFinished(async () => void (await (socket.destroy(), client)));
      return { socket, client };
    }

    const hasIpv6 = existsSync('/proc/net/if_inet6') && /\blo$/m.test(readFileSync('/proc/net/if_inet6', 'utf8'));
    it.each([
      ['127.0.0.1', '127.0.0.1'],
      ['127.1.2.3', '127.1.2.3'],
      ...(hasIpv6
        ? [
            ['::1', '::1'],
            ['127.0.0.1', '::ffff:127.0.0.1'],
            ['::ffff:127.0.0.1', '127.0.0.1'],
          ]
        : []),
    ])('is found on %s when it was called as %s', async (listenHost, connectHost) => {
      expect(await peerUserId((await connectionOfNobody(listenHost, connectHost)).socket)).toBe(NOBODY);
    });

    it('is unknown once the caller has closed its socket, which Linux then lists as root', async () => {
      const { socket, client } = await connectionOfNobody('127.0.0.1', '127.0.0.1', 'socket.destroy()');
      await client;
      expect(socket.destroyed).toBe(false);
      expect(await peerUserId(socket)).toBeUndefined();
    });

    it('is not the user of a later connection between the same two ports', async () => {
      const server = createServer({ pauseOnConnect: true }, (socket) => {
        onTestFinished(() => void socket.destroy());
        socket.on('error', () => {});
      });
      onTestFinished(() => void server.close());
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const target = { host: '127.0.0.1', port: server.address().port };
      const first = connect(target);
      const [[earlier]] = await Promise.all([once(server, 'connection'), once(first, 'connect')]);
      const localPort = earlier.remotePort;
      await once(first.resetAndDestroy(), 'close');

      connect({ ...target, localPort }).on('error', () => {});
      const [later] = await once(server, 'connection');
      expect([await peerUserId(earlier), await peerUserId(later)]).toEqual([undefined, 0]);
    });
  });
});

it.runIf(process.platform === 'linux')('answers an owner who ends its input right behind the request', async () => {
  const { scheduler } = await startCluster();
  const socket = connect(Number(new URL(scheduler.url).port), '127.0.0.1');
  expect(await text(socket.end('GET /v1/status HTTP/1.0\r\n\r\n'))).toMatch(/^HTTP\/1.1 200/);
});

it('writes a token for its owner alone where the system is not Linux, which the CLI finds', async () => {
  const HOME = temporaryDir();
  // Only the program's own code is told, since libraries choose their native parts by the platform.
  const elsewhere = fileWith(
    `const real = process.platform;
     const isOurs = () => /scheduler.dist/.test(new Error().stack.split('\\n')[3]);
     Object.defineProperty(process, 'platform', { get: () => (isOurs() ? 'darwin' : real) });`,
    'elsewhere.cjs',
  );
  const { scheduler } = await startCluster({ env: { HOME, NODE_OPTIONS: `--require ${elsewhere}` } });
  const [{ tokenFile }] = scheduler.logs('listening');
  expect([tokenFile, join(HOME, '.paceline')].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);

  const stranger = apiAt(scheduler.url);
  expect((await stranger.request('GET', '/v1/backup')).status).toBe(401);
  expect((await stranger.request('GET', '/metrics')).status).toBe(200);
  expect((await cliAt(scheduler.url, { HOME: temporaryDir() }).run('pause')).code).toBe(1);
  await cliAt(scheduler.url.replace('127.0.0.1', 'localhost'), { HOME }).ok('pause');
  expect(await cliAt(scheduler.url, { HOME }).json('status')).toMatchObject({ launchesPaused: true });

  expect(scheduler.lines.join()).not.toContain(readFileSync(tokenFile, 'utf8').trim());
  await scheduler.stop();
  expect(existsSync(tokenFile)).toBe(false);
});
