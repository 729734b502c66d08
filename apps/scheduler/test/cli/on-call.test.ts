// Tasks by host, the logs of several instances, and events from the past, all with a read token.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startCluster, startScheduler } from '@paceline/test-programs';
import { startRelay } from '@paceline/testkit/relay';
import { serve } from '@paceline/testkit/scripted-server';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { follow } from '../serve-support.js';
import { batch, cliAt, service } from './support.js';

const [ADMIN, READER] = ['a'.repeat(24), 'r'.repeat(24)];
const AS_READER = { PACELINE_TOKEN: READER };
const READING = { authorization: `Bearer ${READER}` };
const isFinished = (job) => job.finishedAt;

let master;
let scheduler;
let cli;
let options;
beforeAll(async () => {
  const tokensFile = fileWith(`ops:admin:${ADMIN}\nrob:read:${READER}\n`);
  options = { args: ['--tokens-file', tokensFile, '--metrics-max-jobs', '1'], token: ADMIN };
  ({ master, scheduler } = await startCluster({ masterArgs: ['--execute'], ...options }));
  cli = cliAt(scheduler.url, AS_READER);
  await scheduler.submit(batch('chat', 'printf "said $PELOTON_INSTANCE_ID\\nsaid no more"', { instances: 18 }));
  await scheduler.submit(service('web', { instances: 3, constraints: [['hostname', 'UNIQUE']] }));
  await scheduler.untilJob('chat', isFinished);
  await scheduler.untilJob('web', (job) => job.counts.ready === 3);
});
afterAll(stopAll);

describe('tasks', () => {
  it("lists a host's or an agent's tasks across jobs, by pages", async () => {
    const { items: all } = await cli.json('tasks');
    const { hostname, agentId } = all.find(({ job }) => job === 'chat');
    const there = all.filter((task) => task.hostname === hostname);
    expect(new Set(there.map(({ job }) => job))).toEqual(new Set(['chat', 'web']));

    const first = await cli.json('tasks', '--host', hostname, '--limit', '1');
    const rest = await cli.json('tasks', '--agent', agentId, '--after', first.next);
    expect([...first.items, ...rest.items]).toEqual(there);
    expect((await cli.json('tasks', 'web', '--host', hostname)).items).toMatchObject([{ job: 'web', hostname }]);
    expect(await cli.ok('tasks', '--host', hostname, '--live')).toMatch(/^TASK.*\nweb-\d-\d+ .*$/);
    expect(await cli.ok('tasks', '--host', hostname, '--state', 'lost')).toBe('No tasks.');
  });

  it('refuses a host that does not exist, and an empty name', async () => {
    expect(await cli.run('tasks', '--host', 'nod7')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"nod7"'),
    });
    expect((await cli.run('tasks', '--host', '')).code).toBe(2);
  });
});

describe('logs', () => {
  const said = (output) => output.split('\n').filter((line) => line.includes('said '));
  const linesOf = (...instances) => instances.flatMap((at) => [`[${at}] said ${at}`, `[${at}] said no more`]);

  it('prints lists, ranges and all instances, with each line marked', async () => {
    expect(said(await cli.ok('logs', 'chat', '-i', '16-999,3', '-i', '0-1,1'))).toEqual(linesOf(0, 1, 3, 16, 17));
    expect(said(await cli.ok('logs', 'chat', '--all'))).toEqual(linesOf(...Array(18).keys()));
    expect(said(await cli.ok('logs', 'chat', '-i', '4'))).toEqual(['said 4', 'said no more']);
    const lines = (await cli.ok('logs', 'chat', '-i', '1,2', '--json')).split('\n').map((line) => JSON.parse(line));
    expect(lines).toContainEqual({
      instance: 2,
      taskId: expect.stringMatching(/^chat-2-/),
      offset: expect.any(Number),
      text: 'said 2\n',
    });
  });

  it('prints the others when an instance has no task, and refuses a list that names none', async () => {
    const { code, stdout, stderr } = await cli.run('logs', 'chat', '-i', '40,2');
    expect([code, said(stdout), stderr]).toEqual([1, linesOf(2), 'error: Instance 40 of chat has no task.\n']);
    expect((await cli.run('logs', 'chat', '-i', '40-50')).stderr).toContain('chat has no instance among 40-50.');
    expect((await cli.run('logs', 'chat', '--all', '--previous')).stderr).toContain(
      'no earlier task to read for 18 of',
    );
    for (const list of ['3-1', '1,', 'x', '']) expect((await cli.run('logs', 'chat', '-i', list)).code, list).toBe(2);
    expect((await scheduler.request('GET', '/v1/jobs/chat/logs/instances?instance=3-1')).status).toBe(400);
  });

  it('follows instances from before their start, and holds a line back until it is whole', async () => {
    const gate = join(temporaryDir(), 'gate');
    const command = `printf "said first\\nsaid half"; until [ -e ${gate} ]; do sleep 0.05; done; echo " and half"`;
    await scheduler.submit(batch('talker', command, { instances: 1 }));
    const logs = cli.start('logs', 'talker', '-i', '0,1', '--follow');
    await logs.until(() => logs.lines.includes('[0] said first'));
    await scheduler.send('POST', '/v1/jobs/talker/scale', { instances: 2 });
    await logs.until(() => logs.lines.includes('[1] said first'));
    writeFileSync(gate, '');
    const { code, stdout } = await logs.ended;
    expect([code, said(stdout).slice(2).sort()]).toEqual([0, ['[0] said half and half', '[1] said half and half']]);
  });

  it('follows many with few requests at once, past a lost agent and through split characters', async () => {
    const text = Buffer.from('größe\n');
    const part = (instance, offset, end) => {
      const data = text.subarray(offset, end).toString('base64');
      return { instance, taskId: `big-${instance}-1`, ended: true, size: text.length, offset, data };
    };
    const lost = { instance: 0, ended: true, problem: { code: 'agent-unavailable', detail: 'Its agent is gone.' } };
    const items = [lost, ...Array.from({ length: 40 }, (_, at) => part(at + 1, 0, 3))];
    const held = [];
    let mostAtOnce = 0;
    const { url } = await serve(({ path, response }) => {
      if (path.includes('/instances')) return void response.end(JSON.stringify({ items }));
      mostAtOnce = Math.max(mostAtOnce, held.push(response));
      if (held.length === 8) setTimeout(() => held.splice(0).forEach((one) => one.end(JSON.stringify(part(0, 3)))), 10);
    });
    const { code, stdout, stderr } = await cliAt(url).run('logs', 'big', '--all', '--follow');
    expect([code, stderr, mostAtOnce]).toEqual([3, 'error: Its agent is gone.\n', 8]);
    expect(stdout.split('\n').sort()).toEqual(
      items
        .slice(1)
        .map(({ instance }) => `[${instance}] größe`)
        .sort(),
    );
  });
});

describe('jobs in trouble', () => {
  const metricsOf = async (name) => {
    const response = await fetch(`${scheduler.url}/metrics`, { headers: READING });
    return (await response.text()).split('\n').filter((line) => line.startsWith(`paceline_${name}`));
  };
  beforeAll(async () => {
    const healthCheck = { command: 'false', delay: '0s', interval: '50ms', gracePeriod: '0s', maxFailures: 1 };
    const labels = { team: 'a,b', tier: 'front' };
    const backoff = { initial: '10ms', factor: 20, max: '1h' };
    await scheduler.submit(service('sick', { instances: 1, healthCheck, backoff, labels }));
    await scheduler.untilJob('sick', (job) => job.restarts >= 3);
  });

  it('gives the cause of an end in tasks, status and events', async () => {
    expect(await cli.ok('tasks', 'sick', '--state', 'failed')).toMatch(/ failed .* It failed its health check/);
    expect(await cli.ok('status', 'sick')).toMatch(/Condition: +crash-looping\n.*\nRestarts: +\d[^]*its health check/);
    const { events } = await follow(`${scheduler.url}/v1/events?job=sick&since=1h`, READING);
    await expect
      .poll(() => events.find(({ mesosState }) => mesosState === 'TASK_KILLED'))
      .toMatchObject({ state: 'failed', message: 'It failed its health check' });
    await expect.poll(() => events.findLast(({ type }) => type === 'job')?.condition).toBe('crash-looping');
  });

  it('lists jobs by label and by condition', async () => {
    const names = async (query) => (await scheduler.call('listJobs', { query })).items.map(({ name }) => name);
    expect(await cli.ok('jobs', '--label', 'team=a,b', '-l', 'tier')).toMatch(/^NAME.*\nsick .* crash-looping .*$/);
    expect(await names({ label: ['team=a'] })).toEqual([]);
    expect(await names({ label: ['tier', 'constructor'] })).toEqual([]);
    expect(await names({ condition: ['crash-looping', 'degraded'] })).toEqual(['sick']);
    expect(await cli.ok('status')).toMatch(/Jobs: +\d+ \(1 crash-looping\)/);
  });

  it('reports active jobs to Prometheus, those in trouble first', async () => {
    expect(await metricsOf('job_condition')).toEqual([
      'paceline_job_condition{paceline_job="sick",kind="service",condition="crash-looping"} 1',
    ]);
    expect(await metricsOf('job_instances_ready')).toEqual([
      'paceline_job_instances_ready{paceline_job="sick",kind="service"} 0',
    ]);
    expect(await metricsOf('jobs_left_out')).not.toEqual(['paceline_jobs_left_out 0']);
  });
});

describe('events', () => {
  const jobEvents = (query, headers = {}) =>
    follow(`${scheduler.url}/v1/events?job=chat&type=job&${query}`, { authorization: `Bearer ${READER}`, ...headers });

  it('starts at a duration, a time or an id, under its filter', async () => {
    const { events } = await jobEvents('since=1h');
    await expect.poll(() => events.at(-1)?.status).toBe('succeeded');
    const [missed, first, ...rest] = events;
    expect(missed).toMatchObject({ type: 'missed', cause: 'leader-changed' });
    expect(new Set([first, ...rest].map(({ type, job }) => `${type} ${job}`))).toEqual(new Set(['job chat']));

    const fromTime = await jobEvents(`since=${first.at}`);
    await expect.poll(() => fromTime.events).toEqual([first, ...rest]);
    const fromId = await jobEvents('since=1h', { 'last-event-id': first.eventId });
    await expect.poll(() => fromId.events).toEqual(rest);
    const printed = cli.start('events', 'chat', '--type', 'job', '--since', '1h');
    expect(await printed.until(() => printed.lines[0])).toContain(`${first.at}  job    chat`);

    for (const id of ['7', first.eventId.replace(/\d+$/, '999999')]) {
      expect((await scheduler.request('GET', '/v1/events', undefined, { 'last-event-id': id })).status, id).toBe(400);
    }
    for (const since of ['10', 'yesterday', '2026-02-30T00:00:00Z', '2026-01-01T00:00:00']) {
      expect((await scheduler.request('GET', `/v1/events?since=${since}`)).status, since).toBe(400);
      expect((await cli.run('events', '--since', since)).code, since).toBe(2);
    }
  });

  it('resumes after a broken connection, and says what a restart has lost', async () => {
    const readers = async () => (await scheduler.metrics()).paceline_stream_readers;
    await expect.poll(readers).toBe(0);
    const relay = await startRelay(scheduler.url);
    const events = cliAt(relay.url, AS_READER).start('events', 'late', '--type', 'job', '--json');
    const seen = () => events.lines.map((line) => JSON.parse(line)).map(({ cause, version }) => cause ?? version);
    await events.until(async () => (await readers()) === 1);
    // It has had no event yet, so only the stream's first id says where it was.
    relay.cut();
    await scheduler.submit(service('late', { instances: 0 }));
    relay.mend();
    await events.until(() => seen().includes(1));

    await scheduler.stop();
    const args = [...options.args, '--listen', new URL(scheduler.url).host];
    const successor = await startScheduler({ ...options, master: master.url, dataDir: scheduler.dataDir, args });
    await successor.submit(service('late', { instances: 0, description: 'changed' }));
    await events.until(() => seen().includes(2));
    expect([...new Set(seen())]).toEqual([1, 'leader-changed', 2]);
    expect((await events.stop()).stderr).toMatch(/Events before \S+ may be missing/);
  });
});
