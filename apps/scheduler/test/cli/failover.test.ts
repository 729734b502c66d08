import { createServer } from 'node:http';
import { listenOnLoopback } from '@paceline/testkit/network';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { checkRedirect, peersToLearn } from '../../src/cli/client/trust.js';
import { batch, cliAt, runInProcess } from './support.js';

/** `answer` gives a body, or nothing if it has dealt with the request itself. */
async function schedulerThat(answer) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ line: `${request.method} ${request.url}`, ...request.headers });
    const body = answer(request, response);
    if (body !== undefined) response.end(JSON.stringify(body));
  });
  onTestFinished(() => server.close().closeAllConnections());
  return { url: await listenOnLoopback(server), requests };
}

const hangUp = (request) => void request.socket.destroy();
const notFound = (response) => void response.writeHead(404).end('{"code":"job-not-found"}');
const job = (more = {}) => ({
  name: 'web',
  etag: '1-1',
  version: 1,
  execution: 1,
  instances: 1,
  spec: {},
  counts: {},
  ...more,
});

describe('a command whose leader goes away', () => {
  it('goes on at an address that it has learnt, even with a change that has no key', async () => {
    const next = await schedulerThat(() => ({}));
    const first = await schedulerThat((request, response) => {
      if (request.method === 'POST') return hangUp(request);
      response.setHeader('paceline-scheduler', first.url).setHeader('paceline-peers', next.url);
      return {};
    });

    await cliAt(first.url).ok('pause');
    expect(next.requests).toMatchObject([{ line: 'POST /v1/launches/pause' }]);
  });

  it('leaves a leader that has frozen, and asks the others for that without its token', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const frozen = await schedulerThat(() => void vi.advanceTimersByTime(2000));
    const next = await schedulerThat(() => ({ role: 'leader' }));

    await cliAt(`${frozen.url},${next.url}`, { PACELINE_TOKEN: 'secret' }).json('recovery', 'status');
    expect(next.requests.map(({ line, authorization }) => [line, authorization])).toEqual([
      ['GET /readyz', undefined],
      ['GET /v1/recovery', 'Bearer secret'],
    ]);
  });

  it('stays with a proxy that redirects to an address where it may not go', async () => {
    const proxy = await schedulerThat((_request, response) => {
      if (proxy.requests.length > 2) return {};
      response.writeHead(307, { location: 'ftp://127.0.0.1/', 'paceline-scheduler': 'http://127.0.0.2:1' }).end();
    });

    await cliAt(proxy.url).json('recovery', 'status');
    expect(proxy.requests).toHaveLength(3);
  });

  it.each([
    ['is gone', notFound],
    ['has been created again', () => job({ etag: '2-1' })],
  ])('reports a delete as done, and sends no other, if the job %s', async (_, afterwards) => {
    const deletes = () => leader.requests.filter(({ line }) => line.startsWith('DELETE')).length;
    const leader = await schedulerThat((request, response) => {
      if (request.method === 'DELETE') return hangUp(request);
      return deletes() === 0 ? job() : afterwards(response);
    });

    expect(await cliAt(leader.url).ok('delete', 'web', '--wait')).toContain('web is deleted.');
    expect(deletes()).toBe(1);
  });

  it('says what a run did, although only its repeat was answered', async () => {
    const leader = await schedulerThat((request, response) => {
      if (request.method === 'GET') return notFound(response);
      return leader.requests.length === 2 ? hangUp(request) : job({ action: 'none' });
    });

    const file = fileWith(JSON.stringify(batch('web', 'true')));
    expect(await cliAt(leader.url).ok('run', file)).toBe('Created web, with 1 instance.');
  });

  it('names the key of a change that it gives up on', async () => {
    const leader = await schedulerThat((request) => (request.method === 'GET' ? {} : hangUp(request)));

    const { code, stderr } = await cliAt(leader.url).run('restart', 'web', '--retry-for', '1ms');
    expect(code).toBe(3);
    expect(stderr).toContain(`--idempotency-key ${leader.requests.at(-1)['idempotency-key']}`);
  });

  it('does not call a change refused when only its repeat was, by a leader with other tokens', async () => {
    const leader = await schedulerThat((request, response) => {
      if (request.method === 'GET') return {};
      if (leader.requests.length === 2) return hangUp(request);
      response.writeHead(401).end('{"code":"unauthorized"}');
    });

    const cli = cliAt(leader.url);
    expect(await cli.run('restart', 'web')).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('may have taken effect'),
    });
    expect((await cli.run('restart', 'web')).code).toBe(1);
  });
});

it.each([
  ['https://a:8470', 'https://a.example:8470', 'https://b:8470', true],
  ['http://10.0.0.1:8470', 'http://a:8470', 'http://b:8470', true],
  ['http://localhost:8470', 'http://127.0.0.1:8470', 'http://127.0.0.1:8471', true],
  ['https://a:8470', 'https://a:8470', 'http://b:8470', false],
  ['https://a:8470', 'https://a:8470', 'https://127.0.0.1:8470', false],
  ['http://a:8470', 'http://a:8470', 'http://[::1]:8470', false],
  ['http://localhost:8470', 'http://a:8470', 'http://b:8470', false],
  ['http://localhost:9000', 'http://127.0.0.1:8470', 'http://127.0.0.1:8471', false],
  ['https://proxy', 'https://a:8470', 'https://b:8470', false],
  ['https://proxy:8470/paceline', 'https://a:8470', 'https://b:8470', false],
])('at %s, which advertises %s, learning %s is %s', (address, advertised, peer, isLearnt) => {
  expect(peersToLearn(address, advertised, [peer])).toEqual(isLearnt ? [peer] : []);
});

it("follows no redirect from another machine to this one's loopback", () => {
  expect(() => checkRedirect(new URL('http://a:8470'), new URL('http://127.0.0.1:8470'))).toThrow('--advertise-url');
});

describe('contexts', () => {
  const cliAtHome = () => {
    const HOME = temporaryDir();
    return (args: string, env = {}) => runInProcess(args.split(' '), { HOME, ...env });
  };

  it('are set, changed, used, listed and deleted', async () => {
    const cli = cliAtHome();
    expect(await cli('context set prod')).toMatchObject({ code: 2, stderr: expect.stringContaining('--url') });
    expect((await cli('context set prod --url https://a,http://b')).code).toBe(2);
    await cli('context set prod --url a:1,b:2');
    const tokenFile = fileWith('secret');
    await cli(`context set prod --token-file ${tokenFile}`);
    await cli('context use prod');

    expect((await cli('context current')).stdout).toBe('prod');
    expect(JSON.parse((await cli('context list --json')).stdout)).toEqual({
      current: 'prod',
      contexts: [{ name: 'prod', url: 'http://a:1,http://b:2', tokenFile }],
    });
    expect((await cli('context delete prod')).stdout).toContain('No context is current');
    expect(await cli('jobs --context prod')).toMatchObject({ code: 1, stderr: expect.stringContaining('"prod"') });
  });

  it('take an address for https under PACELINE_CA, as a command does, and check an authority', async () => {
    const cli = cliAtHome();
    await cli('context set prod --url a:1', { PACELINE_CA: fileWith('') });
    expect((await cli('context list')).stdout).toContain('https://a:1');
    expect((await cli(`context set prod --ca ${fileWith('secret')}`)).stderr).toContain('holds no PEM certificate');
  });

  it('choose no store to retire', async () => {
    const refusal = await cliAtHome()(`backup ${temporaryDir()}/last --retire --context prod`);
    expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining('not --url or --context') });
  });

  it('keep each token with its own addresses', async () => {
    const cli = cliAtHome();
    const echo = (name) => schedulerThat(({ headers }) => `${name} ${headers.authorization?.slice(7) ?? 'none'}`);
    const [prod, lab] = [await echo('prod'), await echo('lab')];
    await cli(`context set prod --url ${prod.url} --token-file ${fileWith('of-prod')}`);
    await cli(`context set lab --url ${lab.url}`);
    await cli('context use prod');
    const seen = async (flags, env = {}) => {
      const { code, stdout } = await cli(`recovery status --json ${flags}`.trim(), env);
      return code || JSON.parse(stdout);
    };

    expect(await seen('', { PACELINE_TOKEN: 'other' })).toBe('prod of-prod');
    expect(await seen(`--url ${prod.url}`)).toBe('prod of-prod');
    expect(await seen(`--url ${lab.url}`)).toBe('lab none');
    expect(await seen('', { PACELINE_URL: lab.url })).toBe('lab none');
    expect(await seen('', { PACELINE_CONTEXT: 'lab', PACELINE_TOKEN: 'of-lab' })).toBe('lab of-lab');
    expect(await seen('--context lab', { PACELINE_URL: prod.url, PACELINE_TOKEN: 'of-prod' })).toBe('lab none');
    expect(await seen('', { PACELINE_CONTEXT: 'prod', PACELINE_URL: lab.url })).toBe(2);
  });
});
