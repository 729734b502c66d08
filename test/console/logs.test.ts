// A job's output, files and usage. The tests write into the tasks' sandboxes, and so decide what comes when.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startProgram, until } from '@paceline/test-programs';
import { ADMIN, MARKUP, PHONE, READER, SERVICE, shows, skip, useConsole } from './support.js';

const ESC = '\u001b';
const COMMAND = 'pwd >&2; echo "I am $(pwd)"; exec sleep 300';
const numbered = (word: string, count: number) =>
  Array.from({ length: count }, (_, at) => `${word} ${at} ${'é€'.repeat(16)}\n`).join('');

describe.skipIf(skip)("a task's sandbox in the console", () => {
  const cluster = useConsole({ masterArgs: ['--execute'] });

  /** The instance's live task, once it is another than `old`. */
  function liveTask(name: string, old?: { taskId: string }) {
    return until(async () => {
      const log = await cluster.scheduler.call('readLog', { name, query: { stream: 'stderr' } }).catch(() => {});
      const folder = /^\/.*$/m.exec(atob(log?.data ?? ''))?.[0];
      if (!folder || log.taskId === old?.taskId) return undefined;
      const stdout = join(folder, 'stdout');
      return { taskId: log.taskId, folder, stdout, write: (output) => appendFileSync(stdout, output) };
    });
  }

  async function start(name: string) {
    await cluster.scheduler.submit({ ...SERVICE, name, command: COMMAND, backoff: { initial: '0s' } });
    const task = await liveTask(name);
    await until(() => readFileSync(task.stdout, 'utf8').includes('I am'));
    return task;
  }

  async function openLogs(fragment: string, options = {}) {
    const tab = await cluster.open(fragment, options);
    const output = tab.card('Output');
    /** A tab that is shown again asks at once, which spares the second between two polls. */
    const comes = (text: string, where = output) =>
      until(
        () =>
          where.evaluate((element, wanted) => {
            document.dispatchEvent(new Event('visibilitychange'));
            return element.textContent.includes(wanted);
          }, text),
        () => text.slice(-200),
      );
    /** Where the text is in the window. */
    const topOf = (text: string) =>
      output.evaluate((element, wanted) => {
        const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (!nodes.nextNode().textContent.includes(wanted));
        const range = document.createRange();
        const at = nodes.currentNode.textContent.indexOf(wanted);
        range.setStart(nodes.currentNode, at);
        range.setEnd(nodes.currentNode, at + 1);
        return Math.round(range.getBoundingClientRect().top);
      }, text);
    async function isOnScreen(text: string) {
      const [top, box] = [await topOf(text), await output.boundingBox()];
      return top > box.y && top + 16 < Math.min(box.y + box.height, tab.page.viewportSize().height);
    }
    async function scrollTo(top: number) {
      await output.evaluate((element, to) => element.scrollTo({ top: to }), top);
      await tab.button('Jump to the end').waitFor();
    }
    async function download(name: string) {
      const [saved] = await Promise.all([tab.page.waitForEvent('download'), tab.button(name).click()]);
      return { name: saved.suggestedFilename(), bytes: readFileSync(await saved.path()) };
    }
    return { ...tab, output, comes, topOf, isOnScreen, scrollTo, download };
  }

  it('opens the live task after a rollback, as the command does, and the failed one as the previous', async () => {
    const { scheduler } = cluster;
    const old = await start('rolled');
    await scheduler.untilJob('rolled', ({ counts, startup }) => counts.ready === 1 && !startup);
    const update = { minReady: '1m', maxFailures: 1, autoRollback: true };
    await scheduler.submit({ ...SERVICE, name: 'rolled', command: 'echo broken; exit 1', update });
    await scheduler.untilJob('rolled', ({ rollout }) => rollout?.kind === 'rollback' && rollout.state === 'done');
    const env = { PACELINE_URL: scheduler.url, PACELINE_TOKEN: ADMIN };
    const logs = async (...flags) => (await startProgram(['logs', 'rolled', ...flags], { env }).ended).stdout;
    expect(await Promise.all([logs(), logs('--all'), logs('--instance', '0', '--previous')])).toEqual([
      expect.stringContaining(old.folder),
      expect.stringContaining(old.folder),
      expect.stringContaining('broken'),
    ]);

    const { page, comes } = await openLogs('/jobs/rolled/logs');
    await comes(`I am ${old.folder}`);
    await page.getByLabel('Previous task').click();
    await comes('broken');
    await page.getByLabel('Previous task').click();
    await page.getByLabel('Stream').selectOption('stderr');
    await comes(old.folder);

    // The failed task is newer, but the old one ran for longer.
    await scheduler.call('killTask', { name: 'rolled', query: { instance: 0 } });
    await liveTask('rolled', old);
    expect(await scheduler.get('/v1/jobs/rolled/logs?previous')).toMatchObject({ taskId: old.taskId });
  });

  it("follows to the replacement, keeping the old task's end and the reader's place, unless opened by id", async () => {
    const old = await start('moved');
    old.write(numbered('line', 300));
    const { page, main, button, go, output, comes, topOf, scrollTo, isOnScreen } = await openLogs('/jobs/moved/logs');
    await comes('line 299');
    await scrollTo(500);
    const place = await topOf('line 30 ');
    old.write(`${numbered('late', 1000)}last words\n`);
    await cluster.scheduler.call('killTask', { name: 'moved', query: { instance: 0 } });
    const next = await liveTask('moved', old);
    await comes(`I am ${next.folder}`);
    await shows(output, new RegExp(`last words[^]*${old.taskId} has ended. It was replaced by ${next.taskId}`));
    expect(await topOf('line 30 ')).toBe(place);
    await button('Jump to the end').click();
    await expect.poll(() => isOnScreen(`I am ${next.folder}`)).toBe(true);

    await go(`/jobs/moved/logs?task=${old.taskId}`);
    await comes('The task has ended. Earlier', main);
    expect(await page.locator('.filters code').innerText()).toBe(old.taskId);
    await button('Go to the live task').click();
    await comes(`I am ${next.folder}`);
  });

  it.each([
    ['desktop', {}],
    ['phone', PHONE],
  ])('keeps up with a burst, draws controls, and has the newest line on a %s', async (name, options) => {
    const task = await start(name);
    const { output, comes, isOnScreen, phoneFaults } = await openLogs(`/jobs/${name}/logs`, options);
    await comes('I am');
    const burst = numbered('burst', 2400);
    task.write(`${burst}${MARKUP}\n10%\r100%\nlong bar\r${ESC}[Kbar\n${ESC}[3`);
    await comes('100%');
    task.write(`1mred${ESC}[m\0\nnewest`);
    await comes('newest');
    expect(await output.innerText()).toContain(`${burst}${MARKUP}\n100%\nbar\nred\nnewest`);
    const colour = await output.getByText('red', { exact: true }).evaluate((span) => getComputedStyle(span).color);
    expect(colour).toBe('rgb(255, 138, 138)');
    expect(await isOnScreen('newest')).toBe(true);
    if (options === PHONE) expect(await phoneFaults()).toEqual([]);
  });

  it('loads earlier output without a jump or a seam, and downloads all of it with a read token', async () => {
    const task = await start('long');
    task.write(numbered('line', 5000));
    const tab = await openLogs('/jobs/long/logs', { token: READER });
    const urls: string[] = [];
    tab.page.on('request', (request) => urls.push(request.url()));
    await tab.comes('line 4999');
    for (const earlier of ['line 2000 ', 'I am']) {
      await tab.scrollTo(0);
      const [first] = /line \d+ /.exec(await tab.output.innerText());
      const place = await tab.topOf(first);
      await tab.button('Load earlier output').click();
      await tab.comes(earlier);
      expect(Math.abs((await tab.topOf(first)) - place)).toBeLessThanOrEqual(1);
    }
    expect(await tab.output.innerText()).toBe(readFileSync(task.stdout, 'utf8'));
    const { name, bytes } = await tab.download('Download');
    expect(name).toBe(`${task.taskId}.stdout.log`);
    expect(bytes.equals(readFileSync(task.stdout))).toBe(true);
    expect(urls.join()).not.toContain(READER);
  });

  it('says what it leaves out of a flood, and keeps a bounded part of it', async () => {
    const task = await start('flood');
    const { main, button, output, comes, scrollTo, topOf, isOnScreen } = await openLogs('/jobs/flood/logs');
    const lines = (count: number) => `${'x'.repeat(999)}\n`.repeat(count);
    const length = () => output.evaluate((element) => element.textContent.length);
    await comes('I am');
    task.write(`${lines(900)}first\n`);
    await comes('first');
    task.write(`${'y'.repeat(900_000)}\nsecond\n`);
    await comes('second');
    expect(await length()).toBeLessThan(1_300_000);
    await shows(main.locator('footer'), 'Earlier output is not shown');

    await scrollTo(0);
    const place = await topOf('first');
    task.write(`${lines(9000)}third\n`);
    await comes('Paused', main.locator('footer'));
    expect(await length()).toBeLessThan(3_100_000);
    expect(await topOf('first')).toBe(place);
    await button('Jump to the end').click();
    await comes('third');
    await shows(main.locator('footer'), 'some was skipped');
    expect(await isOnScreen('third')).toBe(true);
  });

  it('shows a failed request, goes on after it, and starts again in a file that was truncated', async () => {
    const task = await start('cut');
    const { page, main, output, comes } = await openLogs('/jobs/cut/logs');
    await comes('I am');
    await page.route(/\/logs\?/, (route) => route.abort());
    await comes('does not answer. Trying again.', main);
    task.write('meanwhile\n');
    await page.unrouteAll();
    await comes(`I am ${task.folder}\nmeanwhile\n`);
    await expect.poll(() => main.getByRole('alert').count()).toBe(0);
    writeFileSync(task.stdout, 'anew\n');
    await comes('anew');
    await shows(output, /meanwhile\s+The file was truncated/);
  });

  it('leaves a task that cannot be read for its replacement', async () => {
    const old = await start('lost');
    const { page, output, comes } = await openLogs('/jobs/lost/logs');
    await comes('I am');
    const json = { code: 'agent-unavailable', detail: 'Its agent does not answer.' };
    await page.route(new RegExp(`taskId=${old.taskId}`), (route) => route.fulfill({ status: 502, json }));
    await cluster.scheduler.call('killTask', { name: 'lost', query: { instance: 0 } });
    await comes(`I am ${(await liveTask('lost', old)).folder}`);
    await shows(output, 'the end of its output may be missing');
  });

  it('lists and downloads files, gives a read token only the output, and shows usage', async () => {
    const { folder } = await start('files');
    const name = '<img src=x> #1?.bin';
    const content = Buffer.from(Array.from({ length: 200_000 }, (_, at) => at % 251));
    mkdirSync(join(folder, 'out'));
    writeFileSync(join(folder, 'out', name), content);
    const { page, rows, download, phoneFaults } = await openLogs('/jobs/files/files', PHONE);
    await page.getByRole('link', { name: 'out/' }).click();
    await shows(rows.first(), name);
    expect((await download(`Download ${name}`)).bytes.equals(content)).toBe(true);
    expect(await phoneFaults()).toEqual([]);

    const reader = await cluster.open('/jobs/files/files', { token: READER });
    await expect.poll(() => reader.rows.locator('b').allInnerTexts()).toEqual(['stderr', 'stdout']);
    expect(await reader.rows.count()).toBe(2);
    await reader.page.getByRole('link', { name: 'Usage' }).click();
    await shows(reader.rows.first(), /[\d.]+ of 0\.01\s+[\d.]+ MiB of 8 MiB/);
  });
});
