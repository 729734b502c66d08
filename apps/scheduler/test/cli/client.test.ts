import { printable, printableLines } from '@paceline/text/terminal';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { describe, expect, it, onTestFinished } from 'vitest';
import { makeCertificates } from '@paceline/testkit/certificates';
import { listenOnLoopback } from '@paceline/testkit/network';
import { startCluster } from '@paceline/test-programs';
import { fileWith } from '@paceline/testkit/temporary';
import { cliAt } from './support.js';

function serverThat(answer) {
  const server = createServer(answer);
  onTestFinished(() => void server.close());
  return listenOnLoopback(server);
}

describe('a client', () => {
  it('takes its token from the environment or a file, and says how when it has none', async () => {
    const [admin, reader] = ['a'.repeat(24), 'r'.repeat(24)];
    const tokens = fileWith(`ops:admin:${admin}\ndashboard:read:${reader}\n`, 'tokens');
    const { scheduler } = await startCluster({ args: ['--tokens-file', tokens] });

    const stranger = cliAt(scheduler.url);
    expect(await stranger.run('jobs')).toMatchObject({ code: 1, stderr: expect.stringContaining('PACELINE_TOKEN') });
    await stranger.ok('pause', '--token-file', fileWith(`\ufeff${admin}\r\n`, 'token'));

    const dashboard = cliAt(scheduler.url, { PACELINE_TOKEN: reader });
    expect(await dashboard.json('status')).toMatchObject({ access: 'read', launchesPaused: true });
    expect(await dashboard.run('resume')).toMatchObject({ code: 1, stderr: expect.stringContaining('read-only') });
  });

  it('exits with 2 on wrong use, sends nothing, and repeats no password', async () => {
    let requests = 0;
    const url = await serverThat((_request, response) => response.end(String(++requests)));
    const cli = cliAt(url);
    for (const args of [['scale', 'web', 'many'], ['jobs', '--token', 'secret'], ['delete', '..'], ['stauts']]) {
      expect(await cli.run(...args), args.join(' ')).toMatchObject({ code: 2, stdout: '' });
    }
    const { code, stderr } = await cli.run('jobs', '--url', url.replace('//', '//me:hunter2@'));
    expect(code).toBe(2);
    expect(stderr).not.toContain('hunter2');
    expect(requests).toBe(0);
  });

  it.each(['--token-file', '--ca'])('refuses a %s that never ends', async (flag) => {
    const { code, stderr } = await cliAt(await serverThat(() => {})).run('jobs', flag, '/dev/zero');
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${flag}: it is over the limit of 1 MiB`)]);
  });

  it('adds its own commands to what the API says', async () => {
    const problem = JSON.stringify({ code: 'job-not-found', detail: 'No job is named "web".' });
    const cli = cliAt(await serverThat((_request, response) => response.writeHead(404).end(problem)));
    expect((await cli.run('why', 'web')).stderr).toBe(
      'error: No job is named "web".\n"paceline jobs" lists the jobs.\n',
    );
  });

  it('exits with 3 when nothing answers, and with 1 when something else does', async () => {
    const silent = cliAt(await serverThat((request) => request.socket.destroy()), { PACELINE_RETRY_FOR: '0s' });
    expect(await silent.run('stop', 'web')).toMatchObject({ code: 3, stderr: expect.stringContaining('Cannot reach') });
    const other = cliAt(await serverThat((_request, response) => response.end('<html>')));
    expect(await other.run('jobs')).toMatchObject({ code: 1, stderr: expect.stringContaining('a Paceline scheduler') });
  });

  it('trusts a private authority only when told to, and never leaves TLS for a redirect', async () => {
    const { ca, cert, key } = makeCertificates();
    let plainRequests = 0;
    const plain = await serverThat((_request, response) => response.end(String(++plainRequests)));
    const server = createTlsServer({ cert, key }, ({ url }, response) =>
      url === '/v1/status' ? response.end('{}') : response.writeHead(307, { location: plain + url }).end(),
    );
    onTestFinished(() => void server.close());
    const cli = cliAt((await listenOnLoopback(server)).replace('http', 'https'));
    const trust = ['--ca', fileWith(ca, 'ca.pem')];

    expect(await cli.run('status')).toMatchObject({ code: 1, stderr: expect.stringContaining('--ca') });
    await cli.ok('status', ...trust);
    expect(await cli.run('jobs', ...trust)).toMatchObject({ code: 1, stderr: expect.stringContaining('without TLS') });
    expect(plainRequests).toBe(0);
  });

  it('sends no token over http when it is given an authority', async () => {
    const { ca, cert, key } = makeCertificates();
    const [PACELINE_CA, PACELINE_TOKEN] = [fileWith(ca), 'open-sesame'];
    let plainRequests = 0;
    const plain = await serverThat((_request, response) => response.end(String(++plainRequests)));
    const server = createTlsServer({ cert, key }, (_request, response) => response.end('{}'));
    onTestFinished(() => void server.close());
    const withoutScheme = (url) => url.replace('http://', '');

    await cliAt(withoutScheme(await listenOnLoopback(server)), { PACELINE_CA }).ok('status', '--json');
    const statusAt = (url) =>
      cliAt(url, { PACELINE_TOKEN, PACELINE_RETRY_FOR: '0s' }).run('status', '--ca', PACELINE_CA);
    expect((await statusAt(withoutScheme(plain))).code).toBe(3);
    expect(await statusAt(plain)).toMatchObject({ code: 2, stderr: expect.stringContaining('Write https://') });
    expect(plainRequests).toBe(0);
  });

  it('reads a token and an authority that were saved as UTF-16, with CR line ends', async () => {
    const { ca, cert, key } = makeCertificates();
    const server = createTlsServer({ cert, key }, ({ headers }, response) => response.end(JSON.stringify(headers)));
    onTestFinished(() => void server.close());
    const cli = cliAt((await listenOnLoopback(server)).replace('http', 'https'));
    const utf16 = (text) => fileWith(Buffer.from(`\ufeff${text}\n`.replaceAll('\n', '\r'), 'utf16le'));
    const answer = await cli.json('status', '--ca', utf16(ca), '--token-file', utf16('open-sesame'));
    expect(answer.authorization).toBe('Bearer open-sesame');
  });

  it('follows a standby to the leader, and repeats an unanswered change under the same key', async () => {
    const keys: unknown[] = [];
    const leader = await serverThat((request, response) => {
      if (request.method === 'POST' && keys.push(request.headers['idempotency-key']) === 1) request.socket.destroy();
      else response.end('{"version":7}');
    });
    const standby = await serverThat(({ url }, response) => response.writeHead(307, { location: leader + url }).end());
    expect(await cliAt(standby).ok('restart', 'web')).toBe('Restarting web, as version 7.');
    expect(keys).toEqual([expect.any(String), keys[0]]);
  });

  it("escapes control characters in the scheduler's errors and in JSON", async () => {
    const text = 'a\u001b]0;title\u0007\u009b2J\u202e';
    const cli = cliAt(
      await serverThat(({ url }, response) =>
        response.writeHead(url === '/v1/status' ? 200 : 400).end(JSON.stringify({ code: 'bad', detail: text })),
      ),
    );
    expect((await cli.run('jobs')).stderr).toBe('error: a\\u001b]0;title\\u0007\\u009b2J\\u202e\n');
    const json = await cli.ok('status', '--json');
    expect(json).toMatch(/^[\n -~]+$/);
    expect(JSON.parse(json).detail).toBe(text);
  });
});

it('keeps line ends and tabs for a terminal only where they belong', () => {
  expect(printable('é\tone\ntwo')).toBe('é\\u0009one\\ntwo');
  expect(printableLines('é\tone\r\ntwo\r\u001b[K')).toBe('é\tone\ntwo\\u000d\\u001b[K');
});
