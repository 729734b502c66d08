import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ROUTES } from '@paceline/api';
import * as shapes from '@paceline/api/shapes';
import { startCluster } from '@paceline/test-programs';
import { stopAll } from '@paceline/testkit/temporary';
import { batch, follow, isAllReady, isSucceeded, service } from './serve-support.js';

let api;
beforeAll(async () => {
  api = (await startCluster({ masterArgs: ['--execute', '--attributes', 'rack:r1'] })).scheduler;
});
afterAll(stopAll);

async function refusalOf(...request) {
  const { status, body } = await api.request(...request);
  return `${status} ${body.code}`;
}

async function allPages(path) {
  const pages = [await api.get(path)];
  while (pages.at(-1).next) pages.push(await api.get(`${path}&after=${pages.at(-1).next}`));
  return pages.map((page) => page.items);
}

describe('job files', () => {
  it('creates, leaves alone and updates a job', async () => {
    const put = (job) => api.request('PUT', '/v1/jobs/idle', job);
    const job = service('idle', { instances: 0 });
    expect(await put(job)).toMatchObject({ status: 201, body: { action: 'create', version: 1 } });
    expect(await put(job)).toMatchObject({ status: 200, body: { action: 'none', version: 1 } });
    expect(await put({ ...job, command: 'sleep 1' })).toMatchObject({ status: 200, body: { version: 2 } });
  });

  it('reads YAML without a name, whatever its encoding and content type', async () => {
    const yaml = '\ufeffinstances: 0\r\nresources: { cpus: 1, mem: 1GiB }\r\ncommand: echo größe\r\n';
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const first = await api.request('PUT', '/v1/jobs/saved', Buffer.from(yaml, 'utf16le'), headers);
    expect(first.body.spec).toMatchObject({ name: 'saved', command: 'echo größe', resources: { mem: 1024 } });
    expect((await api.request('PUT', '/v1/jobs/saved', Buffer.from(yaml))).body.action).toBe('none');
  });

  it('refuses a bad job with the line and the likely key, and stores nothing', async () => {
    const answer = await api.request('PUT', '/v1/jobs/bad', 'command: x\nresources: { cpus: 1, mem: 1 }\ninstanes: 2');
    expect(answer.headers.get('content-type')).toMatch(/^application\/problem\+json/);
    expect(answer.body).toMatchObject({ status: 400, code: 'invalid-job', problems: [{ line: 3 }] });
    expect(answer.body.problems[0].message).toContain('"instances"');
    expect(await refusalOf('GET', '/v1/jobs/bad')).toBe('404 job-not-found');
  });

  it('plans a change without making it', async () => {
    await api.submit(service('planned', { instances: 0 }));
    const plan = await api.send('POST', '/v1/jobs/planned/plan', service('planned', { instances: 4 }));
    expect(plan).toMatchObject({ action: 'scale', instances: { start: 4 } });
    expect((await api.get('/v1/jobs/planned')).instances).toBe(0);
  });

  it('honours ETags and idempotency keys', async () => {
    const job = service('raced', { instances: 0 });
    const etag = (await api.request('PUT', '/v1/jobs/raced', job, { 'if-none-match': '*' })).headers.get('etag');
    expect(await refusalOf('PUT', '/v1/jobs/raced', job, { 'if-none-match': '*' })).toBe('412 precondition-failed');
    const restart = (headers) => api.request('POST', '/v1/jobs/raced/restart', undefined, headers);
    expect((await restart({ 'if-match': `W/${etag}`, 'idempotency-key': 'k' })).body.version).toBe(2);
    expect((await restart({ 'if-match': etag, 'idempotency-key': 'k' })).body.version).toBe(2);
    expect((await restart({ 'if-match': etag })).status).toBe(412);
  });
});

describe('bad requests', () => {
  it.each([
    ['400 invalid-job', 'PUT', '/v1/jobs/other', service('one')],
    ['400 invalid-job', 'PUT', '/v1/jobs/deep', '['.repeat(100_000)],
    ['400 bad-request', 'PUT', '/v1/jobs/empty', undefined],
    ['400 unknown-role', 'PUT', '/v1/jobs/cast', service('cast', { role: 'nobody' })],
    ['413 too-large', 'PUT', '/v1/jobs/big', '#'.repeat(1024 * 1024 + 1)],
    ['413 too-large', 'PATCH', '/v1/fleet', ' '.repeat(20_000)],
    ['400 bad-request', 'PATCH', '/v1/fleet', { status: 'STOPPED' }],
    ['400 bad-request', 'POST', '/v1/jobs/x/scale', '{"instances":'],
    ['400 bad-request', 'POST', '/v1/jobs/x/scale', { instances: '1' }],
    ['404 job-not-found', 'POST', '/v1/jobs/__proto__/scale', { instances: 1 }],
    ['400 bad-request', 'GET', '/v1/jobs?limit=0', undefined],
    ['400 bad-request', 'GET', '/v1/jobs?limt=1', undefined],
    ['400 bad-request', 'GET', '/v1/jobs/%ff', undefined],
    ['400 bad-request', 'GET', '/v1/events?type=tasks', undefined],
    ['404 host-not-found', 'POST', '/v1/hosts/nowhere/drain', undefined],
    ['409 not-restored', 'POST', '/v1/recovery/subscribe', undefined],
    ['404 route-not-found', 'GET', '/v2/jobs', undefined],
    ['404 route-not-found', 'GET', '/..%2Fscripts%2Fbuild.js', undefined],
  ])('answers %s to %s %s', async (expected, method, path, body) => {
    expect(await refusalOf(method, path, body)).toBe(expected);
  });
});

it('serves the console with its content policy, and for no cache to keep', async () => {
  for (const [path, type] of [
    ['/', 'text/html'],
    ['/console.js', 'javascript'],
    ['/icon.svg', 'image/svg+xml'],
  ]) {
    const { status, headers } = await api.request('GET', path);
    expect({ status, ...Object.fromEntries(headers) }).toMatchObject({
      status: 200,
      'content-type': expect.stringContaining(type),
      'content-security-policy': expect.stringContaining("default-src 'none'"),
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    });
  }
});

describe('a service', () => {
  it('runs, scales, stops, starts, rolls back and goes', async () => {
    const act = (action, body?) => api.send('POST', `/v1/jobs/web/${action}`, body);
    await api.submit(service('web', { env: { V: 'one' } }));
    await api.untilJob('web', isAllReady);
    await act('scale', { instances: 2 });
    await api.untilJob('web', (job) => !job.startup);
    await act('stop');
    await api.untilJob('web', (job) => job.status === 'stopped');
    await api.submit(service('web', { instances: 2, env: { V: 'two' } }));
    await act('start');
    await api.untilJob('web', isAllReady);
    expect((await act('rollback')).spec.env).toEqual({ V: 'one' });
    const versions = await allPages('/v1/jobs/web/versions?limit=3');
    expect(versions.map((page) => page.map(({ cause }) => cause))).toEqual([
      ['rollback', 'update', 'scale'],
      ['create'],
    ]);
    await api.send('DELETE', '/v1/jobs/web');
    await expect.poll(() => refusalOf('GET', '/v1/jobs/web')).toBe('404 job-not-found');
  });

  it('is watched through its endpoints, and leaves a drained host', async () => {
    const watch = await follow(`${api.url}/v1/endpoints?watch`);
    const hosts = () =>
      watch.events
        .at(-1)
        ?.services.find(({ job }) => job === 'edge')
        ?.endpoints.map(({ host }) => host);
    await api.submit(service('edge', { ports: [{ name: 'http' }] }));
    await expect.poll(hosts).toHaveLength(1);
    const [host] = hosts();
    await api.send('POST', `/v1/hosts/${host}/drain`);
    await expect.poll(() => api.get(`/v1/hosts/${host}`)).toMatchObject({ mode: 'draining', serviceTasks: 0 });
    await expect.poll(hosts).toEqual([expect.not.stringMatching(`^${host}$`)]);
    expect((await api.send('POST', `/v1/hosts/${host}/undrain`)).mode).toBe('up');
  });
});

describe('tasks and logs', () => {
  beforeAll(async () => {
    const command = 'echo "out $PELOTON_INSTANCE_ID"; echo err >&2; test $PELOTON_INSTANCE_ID != 2';
    await api.submit(batch('chat', { instances: 4, retries: 1, command }));
    await api.untilJob('chat', (job) => job.finishedAt);
  });
  const tasks = async (query) => (await api.get(`/v1/jobs/chat/tasks?${query}`)).items;
  const log = async (query) => {
    const body = await api.get(`/v1/jobs/chat/logs?${query}`);
    return { ...body, text: Buffer.from(body.data, 'base64').toString() };
  };

  it('pages through tasks and filters them', async () => {
    const pages = await allPages('/v1/jobs/chat/tasks?limit=2');
    expect(pages.map((page) => page.length)).toEqual([2, 2, 1]);
    expect(pages.flat()).toEqual(await tasks(''));
    expect(await tasks('state=failed,lost')).toMatchObject([{ instance: 2 }, { instance: 2 }]);
    expect(await tasks('instance=1')).toMatchObject([{ state: 'succeeded' }]);
    expect(await tasks('ended=false')).toEqual([]);
  });

  it("reads a task's output by instance, id, stream and offset", async () => {
    const whole = await log('instance=1');
    expect(whole).toMatchObject({ ended: true, offset: 0, text: expect.stringContaining('out 1\n') });
    expect((await log(`taskId=${whole.taskId}&stream=stderr`)).text).toContain('err\n');
    expect(await log('instance=1&offset=-3&length=2')).toMatchObject({
      offset: whole.size - 3,
      text: whole.text.slice(-3, -1),
    });
    const [latest, earlier] = await tasks('instance=2');
    expect((await log('')).taskId).toBe(latest.taskId);
    expect((await log('instance=2&previous')).taskId).toBe(earlier.taskId);
  });

  it.each(['instance=9', 'instance=1&previous', 'taskId=chat-1-1', 'taskId=../x'])(
    'finds no task for %s',
    async (query) => {
      expect(await refusalOf('GET', `/v1/jobs/chat/logs?${query}`)).toBe('404 task-not-found');
    },
  );
});

describe('the cluster', () => {
  it('pages through agents with their capacity and attributes', async () => {
    const pages = await allPages('/v1/agents?limit=2');
    expect(pages.map((page) => page.length)).toEqual([2, 1]);
    expect(pages[0][0]).toMatchObject({ mode: 'up', attributes: { rack: 'r1' } });
    expect(pages[0][0].capacity.scalars.cpus).toBeGreaterThan(0);
    const { hostname } = pages[1][0];
    expect((await api.get(`/v1/agents?search=${hostname}`)).items).toMatchObject([{ hostname }]);
  });

  it('sends each reader the events that it asked for', async () => {
    const ofJob = await follow(`${api.url}/v1/events?job=seen`);
    const ofHosts = await follow(`${api.url}/v1/events?type=host`);
    await api.submit(batch('unseen'));
    await api.submit(batch('seen'));
    await expect.poll(() => ofJob.events.at(-1)).toMatchObject({ type: 'job', status: 'succeeded' });
    expect(new Set(ofJob.events.map(({ job }) => job))).toEqual(new Set(['seen']));
    expect(ofJob.events.findLast(({ type }) => type === 'task')).toMatchObject({
      id: expect.stringMatching(/^[\da-f-]{36}$/),
      taskId: expect.stringMatching(/^seen-0-\d+$/),
      hostname: expect.any(String),
      state: 'succeeded',
      mesosState: 'TASK_FINISHED',
    });
    await expect.poll(() => ofHosts.events.map(({ cause }) => cause)).toContain('launch');
    expect(ofHosts.events.filter(({ type }) => type !== 'host')).toEqual([]);
  });

  it('launches nothing while paused, and says so', async () => {
    await api.send('POST', '/v1/launches/pause');
    await api.submit(batch('held'));
    expect((await api.get('/v1/jobs/held/why')).reasons[0]).toMatch(/paused/);
    await api.send('POST', '/v1/launches/resume');
    await api.untilJob('held', isSucceeded);
  });

  it('streams a backup', async () => {
    await api.submit(service('backed-up', { instances: 0 }));
    const backup = await (await fetch(`${api.url}/v1/backup`)).arrayBuffer();
    expect(gunzipSync(backup).toString()).toContain('"backed-up"');
  });

  it('answers exactly what its table describes', async () => {
    const body = service('shape', { ports: [{ name: 'http' }] });
    const check = async (route, request) => {
      const answer = await api.call(route, request);
      expect(ROUTES[route].response(shapes).parse(answer), route).toEqual(answer);
    };
    await check('submitJob', { name: 'shape', body });
    await api.untilJob('shape', isAllReady);
    const [{ hostname }] = (await api.call('listAgents')).items;
    await check('submitJob', { name: 'shape', body: { ...body, description: 'The second version.' } });
    await check('submitJob', { name: 'shape-batch', body: { ...body, name: 'shape-batch', kind: 'batch' } });
    const special = {
      planScale: { query: { instances: 3 } },
      planRollback: { query: { version: 1 } },
      listFailedInstances: { name: 'shape-batch' },
      getPool: { name: 'default' },
    };
    for (const [route, { method, contentType }] of Object.entries(ROUTES)) {
      if (method === 'GET' && !contentType) await check(route, { name: 'shape', hostname, ...special[route] });
    }
    await check('planJob', { name: 'shape', body: { ...body, instances: 2 } });
    await check('restartJob', { name: 'shape' });
  });
});
