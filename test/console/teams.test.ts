// Pools, secrets, preemptions and the audit trail, as an admin, a team and a read token see them.
import type { Page } from 'playwright-core';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ACCESS, MARKUP, PHONE, READER, SERVICE, shows, skip, useConsole } from './support.js';

const TEAM = 't'.repeat(24);
const VALUE = 'marker-of-a-secret';
const POOLS = [
  { name: 'eng', reservation: { cpus: 1 }, users: ['app'] },
  { name: 'eng.web', reservation: { cpus: 0.5 }, limit: { cpus: 1 }, share: 3, description: MARKUP },
  { name: 'eng-ops' },
];

/** The test fails if the page asks for anything that its token may not have. */
function expectNoRefusal(page: Page) {
  const refused: string[] = [];
  page.on('response', (response) => response.status() === 403 && refused.push(response.url()));
  onTestFinished(() => expect(refused).toEqual([]));
}

const tabsOf = (page: Page, name: string) => page.getByRole('navigation', { name }).getByRole('link').allInnerTexts();

describe.skipIf(skip)('the console of a shared cluster', () => {
  const cluster = useConsole({
    agents: 1,
    args: ['--preemption', 'priority', '--preempt-after', '1s'],
    env: {
      PACELINE_TOKENS: `${ACCESS.env.PACELINE_TOKENS},shop:team=eng:${TEAM}`,
      PACELINE_SECRET_KEYS: `one:${'0f'.repeat(32)}`,
    },
  });
  const { open } = cluster;
  let scheduler;
  let hostname: string;
  beforeAll(async () => {
    ({ scheduler } = cluster);
    await scheduler.call('setPools', { body: POOLS });
    await scheduler.call('setSecret', { pool: 'eng.web', name: 'db-password', body: { value: VALUE } });
    await scheduler.call('setSecret', { pool: 'eng-ops', name: 'pager-key', body: { value: VALUE } });
    const secrets = [{ name: 'db-password', env: 'DB' }];
    const resources = { cpus: 0.4, mem: 8 };
    await scheduler.submit({ ...SERVICE, name: 'shop', pool: 'eng.web', instances: 3, resources, secrets });
    await scheduler.submit({ ...SERVICE, name: 'pager', pool: 'eng-ops' });
    await scheduler.untilJob('shop', ({ counts }) => counts.running === 2);
    await scheduler.untilJob('pager', ({ counts }) => counts.running === 1);
    [{ hostname }] = (await scheduler.call('listAgents')).items;
  });

  it('draws the tree of pools, and leads by keyboard to a pool and its jobs', async () => {
    const { page, main, rows, card } = await open('/pools', { token: READER });
    await shows(rows.nth(2), /eng\.web\s+3\s+1\s+1 \(1 at a limit\)\s+0\.8 of 1\s+reserved 0\.5, limit 1/);
    expect(await main.locator('.branch').allInnerTexts()).toEqual(['default', 'eng', 'eng.web', 'eng-ops']);
    const parts = rows.nth(2).locator('.bar').first().locator('*');
    const places = await parts.evaluateAll((all) => all.map(({ style }) => parseFloat(style.width || style.left)));
    expect(places.map(Math.round)).toEqual([50, 30, 50]);

    await main.getByRole('link', { name: 'eng.web', exact: true }).press('Enter');
    await shows(card('Pool'), MARKUP);
    await shows(card("What a team's jobs may have"), 'app (inherited)');
    await shows(rows, 'shop');
    await rows.getByRole('link', { name: 'shop' }).press('Enter');
    await shows(card('Service'), /Pool\s+eng\.web/);
    expect(await tabsOf(page, 'Sections')).not.toContain('Audit');
    expect(await tabsOf(page, 'Parts of the job')).not.toContain('Audit');
  });

  it('filters jobs by a pool and those below it, and says when a pool does not exist', async () => {
    const { page, main, rows, go } = await open('/jobs');
    await page.getByLabel('Pool', { exact: true }).selectOption('eng');
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining('shop')]);
    await go('/pools/eng.wbe');
    await shows(main, 'Did you mean "eng.web"?');
  });

  it('lists secrets without their values, and counts the tasks that have an older one', async () => {
    await scheduler.call('setSecret', { pool: 'eng.web', name: 'db-password', body: { value: `${VALUE}-2` } });
    const { page, main, rows } = await open('/jobs/shop');
    await shows(main, '2 tasks have an older value of a secret');
    await main.getByRole('link', { name: 'db-password' }).click();
    await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringMatching(/db-password\s+eng\.web\s+2\s+shop/)]);
    expect(await page.content()).not.toContain(VALUE);
  });

  it('lets a team submit and change its own jobs, and shows those changes in its audit trail', async () => {
    const { page, main, rows, button, dialog, confirm, go } = await open('/submit', { token: TEAM });
    const editor = page.getByLabel('Job file');
    const example = await editor.inputValue();
    await editor.fill(`${example}priority: 5\n`);
    await shows(main, 'maxPriority');
    await editor.fill(example.replace('instances: 1', 'instances: 0'));
    await button('Review plan').click();
    await button('Create', dialog).click();
    await shows(main, /Pool\s+eng\.web/);
    expectNoRefusal(page);
    await confirm('Stop');

    await go('/audit');
    await shows(rows.first(), /shop\s+job\.stop\s+my-service/);
    expect(await main.innerText()).not.toContain('pager');
    await page.getByLabel('Actor').fill('ops');
    await expect.poll(async () => (await main.innerText()).match(/my-service|db-password/)?.[0]).toBe('db-password');
  });

  it('offers a team no button and no tab that it may not use', async () => {
    const { page, main, go } = await open('/jobs/pager/logs', { token: TEAM });
    expectNoRefusal(page);
    await shows(main, /not for the pool eng-ops[^]*running/);
    expect(await tabsOf(page, 'Parts of the job')).toEqual(['Instances', 'Usage', 'History', 'Spec', 'Preemptions']);
    const views = {
      '/jobs/pager': 'Ports',
      '/jobs/pager/usage': 'Memory',
      '/jobs/pager/history': 'create',
      '/jobs/pager/spec': 'name: pager',
      '/jobs/pager/preemptions': 'on record',
      '/jobs/pager/edit': 'This needs a token for the pool eng-ops',
      '/': 'Resources in use',
      '/agents': hostname,
      [`/agents/${hostname}`]: 'pager',
      '/recovery': 'Nothing waits',
      '/schedulers': 'Last backup',
      '/secrets': 'db-password',
    };
    for (const [fragment, text] of Object.entries(views)) {
      await go(fragment);
      await shows(main, text);
      const controls = main.locator('button, input[type=checkbox], a[href*="/logs"], a[href$="/edit"]');
      expect(await controls.allInnerTexts(), fragment).toEqual([]);
    }
    expect(await main.innerText()).not.toContain('pager-key');

    await go('/jobs/shop/spec');
    await page.getByLabel('Show secret values').check();
    expect(await tabsOf(page, 'Parts of the job')).toEqual(expect.arrayContaining(['Logs', 'Files', 'Audit']));
  });

  it('fits each of these views on a phone', async () => {
    const { main, go, phoneFaults } = await open('/', PHONE);
    const views = { '/pools': 'eng.web', '/pools/eng': 'shop', '/secrets': 'pager-key', '/audit': 'job.create' };
    for (const [fragment, text] of Object.entries(views)) {
      await go(fragment);
      await shows(main, text);
      expect(await phoneFaults(), fragment).toEqual([]);
    }
  });

  it('shows who preempted whom, in the list and on the page of the victim', async () => {
    const { capacity } = await scheduler.call('getStatus');
    const large = { ...SERVICE, resources: { cpus: Math.ceil(capacity.cpus * 0.6), mem: 8 } };
    await scheduler.submit({ ...large, name: 'filler', preemptible: true });
    await scheduler.untilJob('filler', ({ counts }) => counts.running === 1);
    await scheduler.submit({ ...large, name: 'urgent', priority: 9 });

    const { main, go, phoneFaults } = await open('/preemptions', PHONE);
    await shows(main, /urgent[^]*higher priority[^]*1 task of filler[^]*placed/);
    expect(await phoneFaults()).toEqual([]);
    await go('/jobs/filler/preemptions');
    await shows(main, /Spec[^]*urgent/);
  });
});
