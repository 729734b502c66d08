// Agents, drains and recovery.
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { startProgram, startScheduler, temporaryDir } from '@paceline/test-programs';
import { ACCESS, ADMIN, MARKUP, PHONE, SERVICE, shows, skip, useConsole } from './support.js';

const on = (number) => ({ constraints: [['hostname', 'LIKE', `agent-${number}\\..*`]] });

describe.skipIf(skip)('the console', () => {
  const cluster = useConsole({
    agents: 60,
    masterArgs: ['--attributes', 'rack:r1'],
    args: ['--protect-after-failures', '3'],
  });
  const { open, fault } = cluster;
  let scheduler;
  const run = async (job) => {
    await scheduler.submit({ ...SERVICE, ...job });
    await scheduler.untilJob(job.name, ({ counts }) => counts.running === (job.instances ?? 1));
  };
  beforeAll(() => void ({ scheduler } = cluster));

  it('lists agents in natural order across pages, and filters them', async () => {
    const { page, button, rows, main, phoneFaults } = await open('/agents', PHONE);
    const hosts = () => rows.locator('td:first-child a').allInnerTexts();
    const names = (first, length) => Array.from({ length }, (_, at) => `agent-${first + at}.localhost`);
    await expect.poll(hosts).toEqual(names(1, 50));
    expect(await phoneFaults()).toEqual([]);
    await page.getByLabel('Attribute').fill('rack=r1');
    await page.waitForURL(/attribute/);
    await button('Next').click();
    await page.reload();
    await expect.poll(hosts).toEqual(names(51, 10));
    await page.getByLabel('Attribute').fill('rack=r2');
    await shows(main, 'No agent passes these filters');
  });

  it("tries a drain out, and shows what it waits for on the host's page", async () => {
    await run({ name: 'pinned', kind: 'batch', update: undefined, ...on(2) });
    const { page, button, confirm, dialog, card, rows, go, phoneFaults } = await open('/agents?search=agent-2.', PHONE);
    await page.getByRole('link', { name: 'agent-2.localhost' }).click();
    await shows(card('Tasks'), /pinned[^]*running/);
    await button('Drain').click();
    await shows(card('What would happen'), /1 batch task[^]*pinned: 1 task/);
    await dialog.getByLabel('Deadline').fill('soon');
    await shows(dialog, 'The deadline must be');
    await dialog.getByLabel('Deadline').fill('1h');
    await dialog.getByLabel('Reason').fill(MARKUP);
    await shows(card('What would happen'), 'is killed');
    expect((await scheduler.get('/v1/drains')).items).toEqual([]);
    await button('Drain', dialog).click();
    await shows(card('Drain'), /draining[^]*ops[^]*Waits for\s+pinned/);
    await shows(card('Drain'), MARKUP);
    expect(await phoneFaults()).toEqual([]);
    const { drain } = await scheduler.get('/v1/hosts/agent-2.localhost');
    expect(Date.parse(drain.deadline) - Date.parse(drain.since)).toBe(3_600_000);

    await go('/');
    await shows(card('Drains'), /agent-2[^]*pinned/);
    await go('/agents');
    await page.getByLabel('Mode').selectOption('draining');
    await expect.poll(() => rows.count()).toBe(1);
    await confirm('Undrain');
    await expect.poll(() => rows.count()).toBe(0);
  });

  it('shows a lost agent first, and drains, gives up and undrains it', async () => {
    await run({ name: 'cut-off', replaceUnreachableAfter: '1h', ...on(3) });
    await fault({ type: 'partitionAgent', agent: 'agent-3.localhost' });
    const { page, card, confirm, rows, go } = await open('/');
    await shows(card('Lost and resting agents'), /agent-3[^]*gone/);
    await go('/agents?mode=gone');
    await confirm('Drain');
    await shows(rows, /gone\s+draining[^]*Undrain/);
    await page.getByRole('link', { name: 'agent-3.localhost' }).click();
    await confirm('Give up');
    await shows(card('Drain'), 'drained');
    await confirm('Undrain');
    await card('Drain').waitFor({ state: 'detached' });
    await scheduler.send('DELETE', '/v1/jobs/cut-off?force');
  });

  it('says why the fleet has halted itself, and what to do', async () => {
    const numbers = [5, 6, 7];
    await Promise.all(numbers.map((number) => run({ name: `hit-${number}`, ...on(number) })));
    for (const number of numbers) await fault({ type: 'breakAgent', agent: `agent-${number}.localhost` });
    for (const number of numbers) await scheduler.send('POST', `/v1/jobs/hit-${number}/kill?instance=0`);
    const { main, card, confirm } = await open('/');
    await shows(main, /The fleet is protected[^]*press Start fleet[^]*hit-5 on agent-5\.localhost/);
    for (const number of numbers) await scheduler.send('DELETE', `/v1/jobs/hit-${number}`);
    await confirm('Start fleet');
    await shows(card('Fleet'), 'running');
  });

  it('claims nothing of Mesos for a restored store, and leads through subscribing and confirming', async () => {
    await run({ name: 'web', instances: 2, ...on(4) });
    const [file, dataDir] = ['backup', 'data'].map((name) => join(temporaryDir(), name));
    const paceline = async (...args) =>
      expect(await startProgram(args, { env: { PACELINE_TOKEN: ADMIN } }).ended).toMatchObject({ code: 0 });
    const before = await open('/schedulers');
    await shows(before.card('Store'), /paceline\.db\s+Last backup\s+none/);
    await paceline('backup', file, '--url', scheduler.url);
    await shows(before.card('Store'), /Last backup\s+\d+s ago/);
    await run({ name: 'newer', ...on(4) });
    const [{ taskId }] = (await scheduler.get('/v1/jobs/web/tasks')).items;
    await Promise.all([scheduler.stop('SIGKILL'), paceline('restore', file, '--data-dir', dataDir)]);
    await shows(before.page.locator('.banner'), 'The scheduler does not answer');
    await fault({ type: 'endTask', taskId });

    const restored = await startScheduler({ master: cluster.master.url, dataDir, ...ACCESS, waitUntilReady: false });
    const { page, button, confirm, card, dialog, main, rows, go } = await open('/', { url: restored.url });
    await shows(card('Resources in use'), /0\.03 of an unknown total/);
    expect(await main.innerText()).not.toMatch(/gone|of 0\b/);
    await go('/agents?search=agent-4');
    await shows(rows, 'unknown');
    await page.getByRole('link', { name: 'See what it would do' }).click();
    expect(await button('Confirm').isDisabled()).toBe(true);
    await confirm('Subscribe');
    await shows(card('Confirming would'), /web\s+1\s+0/);
    await shows(card('Unknown tasks'), 'newer-0');
    await button('Confirm').click();
    await shows(dialog, /launches 1 task and kills 0 tasks\. It kills 1 task that/);
    // The scheduler refuses in the first second of its subscription.
    await expect
      .poll(() =>
        button('Confirm', dialog)
          .click({ timeout: 500 })
          .then(
            () => true,
            () => dialog.isVisible(),
          ),
      )
      .toBe(false);
    await shows(main, 'Nothing waits for confirmation');
    await restored.untilJob('web', ({ counts }) => counts.running === 2);
  });
});
