// A tab, while its scheduler dies or hands over.
import { describe, expect, it } from 'vitest';
import { apiAt, startFakeMaster, startProgram, startScheduler, until } from '@paceline/test-programs';
import { makeCertificates } from '@paceline/testkit/certificates';
import { RECIPE_NAMES, skipHaproxy, startHaproxy } from '@paceline/testkit/haproxy';
import { skipPostgres, usePostgresServer } from '@paceline/testkit/postgres';
import { fileWith } from '@paceline/testkit/temporary';
import { ACCESS, ADMIN, READER, shows, skip, useBrowser } from './support.js';

const HANDOVER = ['--handover-time', '7s', '--workers', '0'];
const TEXT = { 'content-type': 'text/plain' };

describe.skipIf(skip || skipPostgres)('through a takeover, the console', () => {
  const open = useBrowser();
  const postgres = usePostgresServer();

  async function schedulersOf(options) {
    const [master, store] = await Promise.all([startFakeMaster(), postgres.server().createDatabase()]);
    return (args = []) =>
      startScheduler({ master: master.url, store, args: [...HANDOVER, ...args], waitUntilReady: false, ...options });
  }

  async function expectLiveAt({ page, rows }, url, fragment) {
    await expect.poll(() => page.url()).toBe(`${url}/#${fragment}`);
    await expect.poll(() => rows.count().catch(() => 0)).toBeGreaterThan(0);
    await page.locator('.banner').waitFor({ state: 'detached' });
  }

  it('goes from a standby to the leader and on to each successor, signed in and on its view', async () => {
    const start = await schedulersOf(ACCESS);
    const first = await start();
    await first.untilReady();
    const second = await start(['--offer-hold', '9s']);
    const peers = [first.url];
    const tab = await open('/schedulers?kept=1', { url: second.url, peers });
    const { page, main } = tab;
    const seen = [];
    page.on('request', (request) => seen.push(request.url(), request.headers().referer));
    page.on('framenavigated', (frame) => seen.push(frame.url()));
    await expectLiveAt(tab, first.url, '/schedulers?kept=1');
    await shows(main, `${second.url} differs from the leader in offerHold`);
    await page.evaluate(() => sessionStorage.setItem('paceline-draft', 'name: web'));

    await first.stop('SIGKILL');
    await expectLiveAt(tab, second.url, '/schedulers?kept=1');
    // The page has never heard of this one.
    const third = await start();
    peers.push(third.url);
    await shows(main, third.url);
    second.signal('SIGTERM');
    await expectLiveAt(tab, third.url, '/schedulers?kept=1');
    await second.stop('SIGKILL');

    expect(await page.evaluate(() => sessionStorage.getItem('paceline-draft'))).toBe('name: web');
    expect([...seen, ...[first, second, third].flatMap(({ lines }) => lines)].join()).not.toContain(ADMIN);
    const ticket = /ticket=(\w+)/.exec(seen.findLast((url) => url?.includes('ticket=')))[1];
    const stranger = apiAt(third.url);
    const claim = (headers = {}) => stranger.request('POST', '/handoff/claim', ticket, { ...TEXT, ...headers });
    const leave = (token) =>
      stranger.request('POST', '/handoff', { ticket, token, stored: { a: 'b' } }, { ...TEXT, origin: first.url });
    expect((await claim()).status).toBe(401);
    expect([(await leave('w'.repeat(24))).status, (await claim()).status]).toEqual([204, 401]);
    expect([(await leave(READER)).status, (await claim({ origin: first.url })).status]).toEqual([204, 403]);
    expect((await claim()).body).toEqual({ token: READER, stored: {} });
    expect((await third.request('GET', '/v1/status', undefined, { origin: first.url })).status).toBe(403);
  });

  it('goes on without tokens, once a dialog has told what became of its change', async () => {
    const start = await schedulersOf({});
    const leader = await start();
    await leader.untilReady();
    const standby = await start();
    await until(async () => (await leader.call('listSchedulers')).schedulers.length === 2);
    const tab = await open('/agents', { url: leader.url, peers: [standby.url], token: null });
    await tab.button('Drain').click();
    await shows(tab.dialog, 'No task is there');
    await tab.page.route(/\/drain$/, (route) => leader.stop('SIGKILL').then(() => route.abort()));
    await tab.button('Drain', tab.dialog).click();
    await shows(tab.dialog, 'may or may not have been made');
    await shows(tab.page.locator('.banner'), `moves to ${standby.url}`);
    await tab.button('Close', tab.dialog).click();
    await expectLiveAt(tab, standby.url, '/agents');
  });

  it('leaves a leader that is frozen', async () => {
    const start = await schedulersOf(ACCESS);
    const leader = await start();
    await leader.untilReady();
    const standby = await start();
    const tab = await open('/schedulers', { url: leader.url, peers: [standby.url] });
    await shows(tab.main, standby.url);
    await until(() => tab.page.workers().length > 0);
    leader.signal('SIGSTOP');
    await expectLiveAt(tab, standby.url, '/schedulers');
    await leader.stop('SIGKILL');
  });

  it.skipIf(skipHaproxy)('stays with HAProxy', async () => {
    const [master, store] = await Promise.all([startFakeMaster(), postgres.server().createDatabase()]);
    const tls = makeCertificates(RECIPE_NAMES);
    const flags = [
      '--master',
      master.url,
      '--tls-cert',
      fileWith(tls.cert),
      '--tls-key',
      fileWith(tls.key),
      ...HANDOVER,
    ];
    async function start(listen = '127.0.0.1:0') {
      const program = startProgram(['serve', '--listen', listen, ...flags], {
        env: { ...ACCESS.env, PACELINE_STORE: store },
      });
      const url = await program.until(() => /"url":"(https:[^"]+)"/.exec(program.lines.join())?.[1]);
      await program.until(() => program.lines.some((line) => /"msg":"(standby|leading)"/.test(line)));
      return { ...program, url, host: new URL(url).host };
    }
    const [first, second] = [await start(), await start()];
    const url = await startHaproxy([first.host, second.host], tls);
    await until(() =>
      apiAt(url)
        .request('GET', '/healthz')
        .then(
          () => true,
          ({ code }) => code !== 'unreachable',
        ),
    );
    // Chromium lists the target of a redirect as a request, even when it does not follow it.
    const { page, card } = await open('/', { url, peers: [first.url, second.url], ignoreHTTPSErrors: true });
    const answering = new Set();
    page.on('response', (response) => answering.add(new URL(response.url()).origin));
    await shows(card('Scheduler'), first.url);

    await first.stop('SIGKILL');
    await shows(card('Scheduler'), second.url);
    const third = await start(first.host);
    second.signal('SIGTERM');
    await shows(card('Scheduler'), third.url);
    await page.locator('.banner').waitFor({ state: 'detached' });
    expect([page.url(), ...answering]).toEqual([`${url}/#/`, url]);
    await second.stop('SIGKILL');
  });
});
