import { beforeAll, describe, expect, it } from 'vitest';
import { TASK_STATES } from '@paceline/api';
import { apiAt, startCluster } from '@paceline/test-programs';
import { ACCESS, MARKUP, PHONE, READER, SERVICE, shows, skip, useConsole } from './support.js';

describe.skipIf(skip)('the page of a job', () => {
  const cluster = useConsole();
  const { open } = cluster;
  let scheduler;
  beforeAll(() => void ({ scheduler } = cluster));

  it('follows a job from pending to running, scales it, and restarts and kills one instance', async () => {
    await scheduler.send('POST', '/v1/launches/pause');
    const ports = [{ name: 'http', servicePort: 'auto' }];
    await scheduler.submit({ ...SERVICE, name: 'web', ports, labels: { note: MARKUP } });
    const { page, button, card, dialog, rows } = await open('/jobs');

    await page.getByRole('link', { name: 'web' }).click();
    await shows(page.locator('.heading'), /web\s+pending/);
    await shows(card('Why it waits'), 'paused');
    await shows(card('Service'), MARKUP);
    await shows(card('Service'), /http\s+20000/);
    await scheduler.send('POST', '/v1/launches/resume');
    await shows(page.locator('.heading'), /web\s+running/);

    await button('Scale').click();
    await dialog.getByLabel('Instances').fill('0');
    await shows(dialog, 'Stops 1 instance.');
    await dialog.getByLabel('Instances').fill('3');
    await shows(dialog, 'Starts 2 instances.');
    await page.keyboard.press('Enter');
    await shows(card('Instances'), '3 of 3 ready');
    await expect.poll(() => rows.count()).toBe(3);

    const choices = await page.getByLabel('Tasks to show').locator('option').allTextContents();
    expect(choices).toEqual(expect.arrayContaining(TASK_STATES.map((state) => `Show ${state} tasks`)));

    await button('Restart instance 1').click();
    await shows(dialog, 'Replaces the task of instance 1');
    await button('Restart', dialog).click();
    await button('Kill the task of instance 2').click();
    await button('Kill', dialog).click();
    await page.getByLabel('Tasks to show').selectOption('all');
    await shows(page.locator('tbody'), 'An operator restarted its instance');
    await shows(page.locator('tbody'), 'An operator killed it');
    expect((await scheduler.get('/v1/jobs/web/tasks?instance=0')).items).toHaveLength(1);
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
    await page.keyboard.type('2');
    await shows(page.getByRole('dialog'), 'Starts 1 instance.');
    await page.keyboard.press('Enter');
    await scheduler.untilJob('keys', (job) => job.instances === 2);
  });

  /** Resolves once the service is available at each spec in turn. */
  async function deploy(name: string, ...specs: object[]) {
    for (const spec of specs) {
      await scheduler.submit({ ...SERVICE, name, ...spec });
      await scheduler.untilJob(name, (job) => job.status === 'running' && !job.startup);
    }
  }
  const BATCH = { kind: 'batch', resources: SERVICE.resources, backoff: { initial: '0s' } };
  const untilFinished = (name: string) => scheduler.untilJob(name, ({ finishedAt }) => finishedAt);

  it('compares versions, marks one that failed, and shows secrets only to an admin who asks', async () => {
    const broken = { command: 'exit 1', update: { maxFailures: 1 } };
    await deploy('api', { env: { KEY: 'blue' } }, { env: { KEY: 'green' }, labels: { note: MARKUP } }, broken);
    const { page, card } = await open('/jobs/api/history');
    const versions = page.getByRole('table', { name: 'Versions' }).locator('tbody tr');
    await shows(versions.nth(1), /^3\s+failed/);
    // Version 4 is the return to version 2, so there is nothing to roll back to in either.
    expect(await versions.getByRole('button').allInnerTexts()).toEqual(['Roll back to 3', 'Roll back to 1']);
    await versions.nth(2).getByRole('link').click();
    await shows(card('Difference'), /env\.KEY\s+A secret value changes[^]*onerror/);
    expect(await page.locator('main img').count()).toBe(0);
    expect(await page.content()).not.toContain('green');
    await page.getByLabel('Show secret values').check();
    await shows(card('Difference'), /blue\s+green/);

    const reader = await open('/jobs/api/history?from=1&to=2', { token: READER });
    await shows(reader.card('Difference'), 'onerror');
    expect(await reader.card('Difference').innerText()).not.toContain('KEY');
    const asReader = apiAt(scheduler.url, READER);
    for (const path of ['diff?from=1&', 'spec?', 'rollback/plan?version=1&'])
      expect(JSON.stringify(await asReader.get(`/v1/jobs/api/${path}showValues`))).not.toMatch(/blue|green/);
  });

  it('says what a rollback and a restart do, and refuses a change to a job that has just changed', async () => {
    await deploy('site', { labels: { colour: 'blue' } }, { labels: { colour: 'green' } });
    const { button, card, dialog } = await open('/jobs/site');
    await button('Roll back to 1').click();
    await shows(dialog, /Replaces 1 instance[^]*labels\.colour\s+green\s+blue/);
    await button('Roll back', dialog).click();
    await shows(card('Rollout'), /done[^]*Rollback/);

    await button('Restart').click();
    await shows(dialog, 'Replaces 1 instance');
    await scheduler.send('POST', '/v1/jobs/site/scale', { instances: 2 });
    await button('Restart', dialog).click();
    await shows(dialog, 'The job changed');
    expect(await scheduler.get('/v1/jobs/site')).toMatchObject({ version: 4, spec: { labels: { colour: 'blue' } } });
  });

  it('claims no rollout for a stopped service, and offers no rollback to a job with one version', async () => {
    await deploy('resting', { labels: { colour: 'blue' } });
    const { main, button, card, dialog } = await open('/jobs/resting');
    await button('Scale').waitFor();
    expect(await main.innerText()).not.toContain('Roll back');
    await deploy('resting', { labels: { colour: 'green' } });
    await scheduler.send('POST', '/v1/jobs/resting/stop');
    await button('Start').waitFor();
    await button('Roll back to 1').click();
    await shows(dialog, 'The job stays stopped');
    await button('Roll back', dialog).click();
    await shows(card('Service'), /Version\s+3/);
    expect(await card('Rollout').count()).toBe(0);
  });

  it('tells of a stand-in, before a scale and after it', async () => {
    const overrides = { 0: { resources: { cpus: 999 } } };
    await scheduler.submit({ ...SERVICE, name: 'shrinking', instances: 2, overrides });
    await scheduler.untilJob('shrinking', ({ counts }) => counts.ready === 1);
    const { button, card, dialog } = await open('/jobs/shrinking');
    await button('Scale').click();
    await dialog.getByLabel('Instances').fill('1');
    await shows(dialog, '1 of them keeps serving');
    await button('Scale', dialog).click();
    await shows(card('Instances'), '1 stand-in was scaled away');
  });

  it('tells of a startup that failed', async () => {
    const failing = { command: 'exit 1', update: { maxFailures: 3 }, backoff: { initial: '10ms', factor: 10 } };
    await scheduler.submit({ ...SERVICE, name: 'doomed', ...failing });
    const { main } = await open('/jobs/doomed');
    await shows(main, /crash looping[^]*Restarts[^]*The startup failed/);
    await scheduler.send('DELETE', '/v1/jobs/doomed');
  });

  it('claims no rollout for a finished batch job, and asks what its rollback runs again', async () => {
    const job = { ...BATCH, name: 'report', instances: 2, command: 'true' };
    for (const edit of [{}, { overrides: { 1: { command: 'exit 1' } } }]) {
      await scheduler.send('PUT', '/v1/jobs/report?rerun=all', { ...job, ...edit });
      await untilFinished('report');
    }
    const { page, button, dialog } = await open('/jobs/report');
    await button('Roll back to 1').click();
    await shows(dialog, 'report has finished');
    await dialog.getByLabel('Rerun').selectOption('unfinished');
    await shows(dialog, 'Starts 1 instance.');
    await button('Roll back', dialog).click();
    await shows(page.locator('.heading'), /report\s+succeeded/);
    expect((await scheduler.get('/v1/jobs/report/tasks?instance=0')).items).toHaveLength(2);
  });

  it('lists the instances that failed for good by execution and cause, on a phone too, and reruns only those', async () => {
    const overrides = { '10-29': { command: 'exit 1' }, '40-44': { command: 'exit 2' } };
    await scheduler.submit({ ...BATCH, name: 'crawl', instances: 50, retries: 2, command: 'true', overrides });
    await untilFinished('crawl');
    await scheduler.send('POST', '/v1/jobs/crawl/start');
    await untilFinished('crawl');
    const { page, card, confirm, rows, phoneFaults } = await open('/jobs/crawl', PHONE);
    await shows(card('Instances'), '25 failed');
    await rows.first().waitFor();
    expect(await phoneFaults()).toEqual([]);
    const { y, height } = await card('Instances').boundingBox();
    expect(y + height).toBeLessThan(PHONE.viewport.height);

    await page.getByRole('link', { name: 'See which' }).click();
    await shows(card('By cause'), /status 1\s+20[^]*status 2\s+5/);
    await shows(card('By execution'), /Execution 2\s+25 of 50\s+Execution 1\s+25 of 50/);
    expect([await rows.count(), await phoneFaults()]).toEqual([25, []]);
    await page.getByRole('link', { name: 'Execution 1' }).click();
    await card('By execution').locator('[aria-current]', { hasText: 'Execution 1' }).waitFor();
    await page.getByRole('link', { name: 'status 2' }).click();
    await expect.poll(() => rows.locator('b').allInnerTexts()).toEqual(['40', '41', '42', '43', '44']);

    const launches = async () => (await scheduler.get('/v1/jobs/crawl/tasks?limit=1000')).items.length;
    const before = await launches();
    await confirm('Rerun failed');
    await untilFinished('crawl');
    expect(await launches()).toBe(before + 25 * 3);
  });

  describe('in the editor', () => {
    async function edit(fragment: string) {
      const tab = await open(fragment);
      const field = tab.page.getByLabel('Job file');
      const replace = async (old: string, text: string) => field.fill((await field.inputValue()).replace(old, text));
      return { ...tab, field, replace, problems: tab.page.getByRole('list', { name: 'Problems' }) };
    }

    it('shows problems at their lines, and creates a job after its plan', async () => {
      const { page, button, dialog, field, problems } = await edit('/submit');
      const job = 'name: fresh\nresources: { cpus: 0.01 }\ncommand: sleep 300\n';
      await scheduler.submit({ ...SERVICE, name: 'taken', instances: 0 });
      for (const [text, problem] of [
        [`${job}---\n${job.replace('fresh', 'other')}`, 'The file has 2 jobs'],
        [`${job}user: \${{ WHO }}`, /line 4.*WHO.*fills in no variables/],
        [`${job}env: { KEY: "[hidden]" }`, /line 4.*real value/],
        [job.replace('fresh', 'taken'), /line 1.*exists already/],
        [`${job}instnces: 2`, /line 4.*Did you mean "instances"/],
      ] as const) {
        await field.fill(text);
        await shows(problems, problem);
        expect(await button('Review plan').isDisabled()).toBe(true);
      }
      await shows(page.locator('[data-line="4"]'), 'instnces');
      await field.fill(`${job}instances: 2`);
      await button('Review plan').click();
      await shows(dialog, 'Creates it, with 2 instances.');
      await button('Create', dialog).click();
      await shows(page.locator('.heading'), /fresh\s+running/);
      expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toContain('fresh');
    });

    it("keeps a draft, the job's secrets, a new count and somebody else's change", async () => {
      const env = { KEY: 'blue', TEMPLATE: '${{ TEXT }}' };
      await deploy('shared', { env });
      const { page, main, button, card, dialog, field, go, replace } = await edit('/jobs/shared/edit');
      await replace('sleep 300', 'sleep 301');
      await go('/jobs');
      await scheduler.send('POST', '/v1/jobs/shared/scale', { instances: 2 });
      await scheduler.submit({ ...SERVICE, name: 'shared', env, description: 'theirs' });
      await go('/jobs/shared/edit');
      await page.reload();
      await shows(card('Somebody else has changed the job'), /description\s+not set\s+theirs/);
      await shows(main, 'scaled to 2 instances');
      await field.fill(`${await field.inputValue()}description: theirs\n`);
      expect(await button('Review plan').isDisabled()).toBe(true);
      await button('Go on with my text').click();
      await button('Review plan').click();
      await shows(dialog, /Replaces 2 instances[^]*sleep 300\s+exec sleep 301/);
      await button('Apply', dialog).click();
      await card('Instances').waitFor();
      const spec = { instances: 2, env, description: 'theirs', command: 'exec sleep 301' };
      expect(await scheduler.get('/v1/jobs/shared')).toMatchObject({ version: 4, spec });
    });

    it("asks what a batch job's edit runs again, and applies it once though an answer is lost", async () => {
      await scheduler.submit({ ...BATCH, name: 'nightly', instances: 2, command: 'exit 0' });
      await untilFinished('nightly');
      const { page, button, card, dialog, replace } = await edit('/jobs/nightly/edit');
      await replace('instances: 2', 'instances: 3\ndescription: more');
      await button('Review plan').click();
      await shows(dialog, 'does not say whether what succeeded should run again');
      await dialog.getByLabel('Rerun').selectOption('all');
      await shows(dialog, 'Starts execution 2, with 3 instances.');
      await page.route(/nightly\?rerun/, (route) => route.fetch().then(() => route.abort()), { times: 1 });
      await button('Apply', dialog).click();
      await shows(dialog, 'may or may not');
      await button('Apply', dialog).click();
      await shows(card('Batch job'), '2, in execution 2');
    });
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

  it.each(['at once', 'later'])('gives up unreachable tasks in a stop and a delete, %s', async (when) => {
    const { master, scheduler: own } = await startCluster({ agents: 1, ...ACCESS });
    const names = ['stopped', 'deleted'];
    for (const name of names) await own.submit({ ...SERVICE, name, replaceUnreachableAfter: '1h' });
    for (const name of names) await own.untilJob(name, ({ status }) => status === 'running');
    const [{ hostname }] = (await own.get('/v1/agents')).items;
    await apiAt(master.url).send('POST', '/fake/faults', { type: 'partitionAgent', agent: hostname });
    for (const name of names) await own.untilJob(name, ({ counts }) => counts.unreachable === 1);
    const { page, button, confirm } = await open('/', { url: own.url });
    await page.getByRole('heading', { name: 'Overview' }).waitFor();

    async function force(fragment: string, name: string) {
      const isAtOnce = when === 'at once';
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
  });
});
