// The overview and the frame around every view: signing in, trouble, stale data, dialogs and lists.
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { MARKUP, PHONE, READER, SERVICE, shows, skip, useConsole } from './support.js';

describe.skipIf(skip)('the console', () => {
  const cluster = useConsole({
    masterArgs: ['--execute'],
    args: ['--fleet-handler', 'exit 3', '--fleet-loop-time', '1s'],
  });
  const { open } = cluster;
  let scheduler;
  beforeAll(async () => {
    ({ scheduler } = cluster);
    await scheduler.submit({ ...SERVICE, name: 'tiny', resources: { cpus: 0.001, mem: 1 } });
    await scheduler.untilJob('tiny', ({ condition }) => condition === 'well');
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

  it('rounds nothing to zero, and shows that a frozen scheduler is not live', async () => {
    const { page, card, main, go } = await open('/', PHONE);
    await shows(card('Resources in use'), /0\.001 of/);
    await shows(card('Utilisation'), /0\.0*[1-9]\d*% CPU[^]*now/);
    const colour = () =>
      card('Fleet')
        .locator('.badge')
        .evaluate((badge) => getComputedStyle(badge).color);
    const green = await colour();

    const [{ hostname }] = (await scheduler.get('/v1/agents')).items;
    scheduler.signal('SIGSTOP');
    onTestFinished(() => void scheduler.signal('SIGCONT'));
    await shows(page.locator('.banner'), /This page is out of date[^]*\ds ago/);
    expect(await colour()).not.toBe(green);
    expect(await card('Utilisation').innerText()).not.toContain('now');
    await card('Jobs').scrollIntoViewIfNeeded();
    expect((await page.locator('.banner').boundingBox()).y).toBe(0);

    await go(`/agents?search=${hostname}`);
    await shows(main, /Loading|not answered/);
    scheduler.signal('SIGCONT');
    await shows(main, hostname);
    await page.locator('.banner').waitFor({ state: 'detached' });
  });

  it('marks the rows of a list that fails, and never shows the answer to another search', async () => {
    const { page, main, rows } = await open('/jobs?search=nothing');
    await shows(main, 'No job has that in its name');
    let held;
    await page.route(/search=tiny/, (route) => void (held = route), { times: 1 });
    await page.getByLabel('Search jobs').fill('tiny');
    await expect.poll(() => held).toBeDefined();
    expect(await main.innerText()).not.toContain('No job');
    await held.continue();
    await shows(rows, 'tiny');

    await page.route(/\/v1\/jobs\?/, (route) => route.abort());
    await shows(page.locator('.banner'), 'Part of this page is out of date');
    await shows(page.locator('.stale tbody'), 'tiny');
    await page.getByLabel('Search jobs').fill('other');
    await shows(main.getByRole('alert'), 'does not answer');
    expect(await rows.count()).toBe(0);
  });

  it('lets nothing close a dialog whose request is under way', async () => {
    const { page, button, dialog, confirm, go } = await open('/');
    let held;
    await page.route(/launches\/pause/, (route) => void (held = route));
    await button('Pause launches').click();
    await button('Pause launches', dialog).click();
    await shows(dialog, 'cannot be cancelled');
    await button('Cancel', dialog).click({ force: true });
    for (let press = 0; press < 3; press++) await page.keyboard.press('Escape');
    await go('/jobs');
    await dialog.evaluate((element) => element.close());
    await shows(page.locator('dialog[open]'), 'cannot be cancelled');
    await held.continue();
    await dialog.waitFor({ state: 'detached' });
    await go('/');
    await confirm('Resume launches');
  });

  it('keeps filters and the page in the address', async () => {
    const idle = (at) => ({ ...SERVICE, name: `idle-${at}`, instances: 0, labels: { team: at < 65 ? MARKUP : 'b' } });
    await Promise.all(Array.from({ length: 60 }, (_, at) => scheduler.submit(idle(at + 10))));
    const { page, button, rows } = await open('/jobs');
    await page.getByLabel('Label').fill(`team=${MARKUP}`);
    await page.getByLabel('Condition').selectOption('well');
    await shows(page.locator('.pager'), '1–50 of 55');
    await button('Next').click();
    await page.getByRole('link', { name: 'idle-60' }).click();
    await page.goBack();
    await page.reload();
    await shows(page.locator('.pager'), '51–55 of 55');
    await button('Previous').click();
    await shows(rows.first(), 'idle-10');
    await button('Next').click();
    await page.getByLabel('Label').fill('team=b');
    await shows(rows.first(), 'idle-65');
  });

  it('puts the worst jobs first, whatever their names, and a million instances cost no more than one', async () => {
    const huge = { kind: 'batch', resources: { cpus: 999, mem: 8 }, command: 'true' };
    for (let at = 0; at < 9; at++)
      await scheduler.submit({ ...huge, name: `big-${at}`, instances: at ? 1 : 1_000_000 });
    await scheduler.submit({ ...SERVICE, name: 'zombie', command: 'exit 1', backoff: { initial: '50ms' } });
    await scheduler.untilJob('zombie', ({ condition }) => condition === 'crash-looping');
    const { page, card, rows, phoneFaults } = await open('/', PHONE);
    await shows(rows.first(), /zombie[^]*crash looping/);
    await shows(card('Jobs in trouble'), /1 crash looping\s+9 waiting[^]*of 1,000,000[^]*See all 10/);
    await shows(card('Pending work'), /1,000,00\d instances/);
    expect(await card('Jobs in trouble').locator('.good').count()).toBe(0);
    expect(await phoneFaults()).toEqual([]);
    await page.getByRole('link', { name: '9 waiting' }).click();
    await expect.poll(() => rows.count()).toBe(9);
    expect(await phoneFaults()).toEqual([]);
  });

  it('stops the fleet only once confirmed, and tells of a handler that fails', async () => {
    const { page, button, confirm, dialog, main } = await open('/');
    await button('Stop fleet').click();
    await dialog.waitFor();
    await page.keyboard.press('Enter');
    await dialog.waitFor({ state: 'detached' });
    expect(await scheduler.get('/v1/fleet')).toMatchObject({ status: 'RUNNING' });
    await confirm('Stop fleet');
    await shows(main, /The fleet is stopping[^]*press Start fleet[^]*The fleet handler is failing[^]*3/);
    await confirm('Start fleet');
    await shows(main, 'The fleet is starting');
  });
});
