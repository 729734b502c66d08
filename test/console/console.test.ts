import { beforeAll, describe, expect, it } from 'vitest';
import { TASK_STATES } from '@paceline/api';
import { apiAt, startCluster } from '@paceline/test-programs';
import { ACCESS, MARKUP, READER, SERVICE, shows, skip, useConsole } from './support.js';

describe.skipIf(skip)('the console', () => {
  const cluster = useConsole({ masterArgs: ['--execute'] });
  const { open } = cluster;
  let scheduler;
  beforeAll(() => void ({ scheduler } = cluster));

  it('follows a job from pending to running, scales it and reads its logs, with markup shown as text', async () => {
    await scheduler.send('POST', '/v1/launches/pause');
    const command = 'echo "$LINE"; echo trouble >&2; while sleep 0.2; do echo tick $((n += 1)); done';
    await scheduler.submit({ ...SERVICE, name: 'web', command, env: { LINE: MARKUP }, labels: { note: MARKUP } });
    const { page, button, card, rows } = await open('/jobs');

    await page.getByRole('link', { name: 'web' }).click();
    await shows(page.locator('.heading'), /web\s+pending/);
    await shows(card('Why it waits'), 'paused');
    await shows(card('Service'), MARKUP);
    await scheduler.send('POST', '/v1/launches/resume');
    await shows(page.locator('.heading'), /web\s+running/);

    await button('Scale').click();
    await page.getByRole('dialog').getByLabel('Instances').fill('3');
    await page.keyboard.press('Enter');
    await shows(card('Instances'), '3 of 3 ready');
    await expect.poll(() => rows.count()).toBe(3);

    const choices = await page.getByLabel('Tasks to show').locator('option').allTextContents();
    expect(choices).toEqual(expect.arrayContaining(TASK_STATES.map((state) => `Show ${state} tasks`)));

    await page.getByRole('link', { name: 'Logs of instance 2' }).click();
    await shows(card('Output'), `${MARKUP}\n`);
    const ticks = (await card('Output').innerText()).split('tick').length + 2;
    await shows(card('Output'), Array.from({ length: ticks }, (_, at) => `tick ${at + 1}\n`).join(''));
    expect(await page.locator('main img').count()).toBe(0);
    await page.getByLabel('Stream').selectOption('stderr');
    await shows(card('Output'), 'trouble');
  });

  it('shows the task before the one on screen, of the same instance', async () => {
    const job = { name: 'flaky', kind: 'batch', instances: 2, resources: SERVICE.resources, command: 'exit 1' };
    await scheduler.submit({ ...job, retries: 2, backoff: { initial: '0s' } });
    await scheduler.untilJob('flaky', ({ status }) => status === 'failed');
    const { page } = await open('/jobs');
    await page.getByRole('link', { name: 'flaky' }).waitFor();
    const showsTask = ({ taskId }) => expect.poll(() => page.locator('.filters code').innerText()).toBe(taskId);

    for (const instance of [0, 1]) {
      const [, second, first] = (await scheduler.get(`/v1/jobs/flaky/tasks?instance=${instance}`)).items;
      await page.goto(`${scheduler.url}/#/jobs/flaky/logs?task=${second.taskId}`);
      await showsTask(second);
      await page.getByLabel('Previous task').click();
      await showsTask(first);
      await page.getByLabel('Previous task').click();
      await showsTask(second);
    }
  });

  it('refuses a wrong token, lets a read-only one change nothing, and signs out', async () => {
    const { page, button } = await open('/', { token: 'w'.repeat(24) });
    await shows(page.getByRole('alert'), 'does not know that token');
    await page.getByLabel('API token').fill(READER);
    await page.keyboard.press('Enter');
    expect(await button('Stop fleet').isDisabled()).toBe(true);
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('API token').waitFor();
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });

  it('finds a job and scales it with the keyboard alone', async () => {
    await scheduler.submit({ ...SERVICE, name: 'keys' });
    const { page, rows } = await open('/');
    const focused = page.locator(':focus');
    await shows(focused, 'Overview');
    await page.keyboard.press('/');
    await page.locator('input[type=search]:focus').waitFor();
    await page.keyboard.type('keys');
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining('keys')]);
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.locator('h1:focus', { hasText: 'keys' }).waitFor();
    await page.getByRole('button', { name: 'Scale' }).waitFor();

    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.type('2\n');
    await scheduler.untilJob('keys', (job) => job.instances === 2);
  });

  it('restarts and rolls back, and refuses a change to a job that somebody else has just changed', async () => {
    await scheduler.submit({ ...SERVICE, name: 'api', env: { COLOUR: 'blue' } });
    await scheduler.submit({ ...SERVICE, name: 'api', env: { COLOUR: 'green' } });
    const { page, button, confirm, card, rows } = await open('/jobs/api/history');
    await confirm('Roll back', rows.filter({ hasText: 'create' }));
    await shows(rows.first(), /3\s+rollback\s+1\s+env\s+ops[^]*current/);
    await shows(card('Rollout'), 'done');
    await confirm('Restart');
    await shows(rows.first(), /4\s+restart[^]*current/);

    await button('Delete').click();
    await scheduler.send('POST', '/v1/jobs/api/scale', { instances: 2 });
    await shows(rows.first(), /5\s+scale[^]*current/);
    await button('Delete', page.getByRole('dialog')).click();
    await shows(page.getByRole('dialog'), 'The job changed');
    expect(await scheduler.get('/v1/jobs/api')).toMatchObject({ version: 5, spec: { env: { COLOUR: 'blue' } } });
  });

  it('asks what a rollback of a batch job runs again', async () => {
    const job = { name: 'report', kind: 'batch', instances: 2, resources: SERVICE.resources };
    const untilFinished = () => scheduler.untilJob('report', ({ status }) => ['succeeded', 'failed'].includes(status));
    const launches = async () => (await scheduler.get('/v1/jobs/report/tasks?instance=0')).items.length;
    await scheduler.submit({ ...job, command: 'true' });
    await untilFinished();
    await scheduler.send('PUT', '/v1/jobs/report?rerun=all', { ...job, command: 'exit $PELOTON_INSTANCE_ID' });
    expect(await untilFinished()).toMatchObject({ status: 'failed', counts: { succeeded: 1 } });
    const { page, button } = await open('/jobs/report');
    const dialog = page.getByRole('dialog');

    await button('Roll back').click();
    await button('Roll back', dialog).click();
    await shows(dialog, 'only what has not succeeded');
    await dialog.getByLabel('Run again').selectOption('unfinished');
    await button('Roll back', dialog).click();
    await shows(page.locator('.heading'), /report\s+succeeded/);
    expect(await launches()).toBe(2);

    await button('Roll back').click();
    await dialog.getByLabel('Run again').selectOption('all');
    await button('Roll back', dialog).click();
    await shows(page.locator('.heading'), /report\s+failed/);
    expect(await launches()).toBe(3);
  });

  it('changes nothing on a stray Enter, even in a dialog with fields', async () => {
    await scheduler.submit({ ...SERVICE, name: 'stray' });
    const { page, button } = await open('/jobs/stray');
    for (const name of ['Stop', 'Delete']) {
      await button(name).click();
      await page.getByRole('dialog').waitFor();
      await page.keyboard.press('Enter');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      expect((await scheduler.get('/v1/jobs/stray')).status).toMatch(/pending|running/);
    }
  });

  it.each(['at once', 'later'])('gives up unreachable tasks in a stop, a delete and a drain, %s', async (when) => {
    const { master, scheduler: own } = await startCluster({ agents: 1, ...ACCESS });
    const names = ['stopped', 'deleted', 'drained'];
    for (const name of names) await own.submit({ ...SERVICE, name, replaceUnreachableAfter: '1h' });
    for (const name of names) await own.untilJob(name, ({ status }) => status === 'running');
    const [{ hostname }] = (await own.get('/v1/agents')).items;
    await apiAt(master.url).send('POST', '/fake/faults', { type: 'partitionAgent', agent: hostname });
    for (const name of names) await own.untilJob(name, ({ counts }) => counts.unreachable === 1);
    const { page, button, confirm } = await open('/', { url: own.url });
    await page.getByRole('heading', { name: 'Overview' }).waitFor();

    async function force(fragment: string, name: string, isAtOnce = when === 'at once') {
      await page.goto(`${own.url}/#${fragment}`);
      await button(name).click();
      await page.getByLabel('Give up tasks').setChecked(isAtOnce);
      await button(name, page.getByRole('dialog')).click();
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      if (!isAtOnce) await confirm('Give up');
    }
    await force('/jobs/stopped', 'Stop');
    await shows(page.locator('.heading'), /stopped\s+stopped/);
    await force('/jobs/deleted', 'Delete');
    await shows(page.locator('main'), 'There is no job of this name');
    // An agent that is out of reach keeps its Drain button.
    if (when === 'later') await own.send('POST', `/v1/hosts/${hostname}/drain`);
    await force('/agents', 'Drain', true);
    await own.untilJob('drained', ({ counts }) => counts.unreachable === 0);
  });

  it("lists agents in the server's order, which is that of its pages", async () => {
    const { page, rows } = await open('/');
    const { items } = await scheduler.get('/v1/agents');
    const hostnames = ['c', 'a', 'b'];
    const json = { items: items.map((agent, at) => ({ ...agent, hostname: hostnames[at] })) };
    await page.route(/\/v1\/agents\?/, (route) => route.fulfill({ json }));
    await page.getByRole('link', { name: 'Agents', exact: true }).first().click();
    await expect.poll(() => rows.locator('b[title]').allInnerTexts()).toEqual(hostnames);
  });

  it('drains a host, and stops and starts the fleet, each only once confirmed', async () => {
    const { page, button, confirm, card, rows } = await open('/agents');
    const { hostname } = (await scheduler.get('/v1/agents')).items[1];
    await page.getByLabel('Search hosts').fill(hostname);
    await expect.poll(() => rows.count()).toBe(1);
    await confirm('Drain', rows.first());
    await shows(rows.first(), 'draining');
    await confirm('Undrain');
    await shows(rows.first(), /\bup\b/);

    await page.getByRole('link', { name: 'Overview' }).click();
    await button('Stop fleet').click();
    await page.getByRole('dialog').waitFor();
    await page.keyboard.press('Enter');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(await scheduler.get('/v1/fleet')).toMatchObject({ status: 'RUNNING' });
    await confirm('Stop fleet');
    await shows(card('Fleet'), 'stopped');
    await confirm('Start fleet');
    await shows(card('Fleet'), 'running');
  });

  it('shows a million instances from counts, and a long list a page at a time', async () => {
    const resources = { cpus: 999, mem: 8 };
    await scheduler.submit({ name: 'million', kind: 'batch', instances: 1_000_000, resources, command: 'true' });
    for (let at = 10; at < 70; at++) await scheduler.submit({ ...SERVICE, name: `idle-${at}`, instances: 0 });
    const { page, button, card, rows } = await open('/');
    await shows(card('Pending work'), '1M instances');

    await page.goto(`${scheduler.url}/#/jobs/million`);
    await shows(card('Instances'), '1,000,000 pending');
    await shows(card('Why it waits'), /3 agents.*cpus/);
    expect(await page.locator('*').count()).toBeLessThan(200);

    await page.goto(`${scheduler.url}/#/jobs?search=idle`);
    await expect.poll(() => rows.count()).toBe(50);
    await button('Next').click();
    await shows(rows.first(), 'idle-60');
    await shows(page.locator('.pager'), '51–60 of 60');
  });
});
