import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { startProgram, until } from '@paceline/test-programs';
import { makeCertificates } from '@paceline/testkit/certificates';
import { RECIPE, RECIPE_NAMES, skipHaproxy, startHaproxy } from '@paceline/testkit/haproxy';
import { listenOnLoopback } from '@paceline/testkit/network';
import { runSql } from '@paceline/testkit/postgres';
import { fileWith } from '@paceline/testkit/temporary';
import { describe, expect, it, onTestFinished } from 'vitest';
import { batch, run, serve, service, sqlite, startMaster, succeed, usePostgres } from './support.js';

/** Planned restarts, and as many SIGKILLs. */
const TAKEOVERS = Number(process.env.TAKEOVERS ?? 2);
const TOKEN = 'a'.repeat(24);
const LONG_HANDOVER = ['--handover-time', '20s'];
const REDIRECTING = 'redirecting to the next leader';

const { isSkipped, newStore } = usePostgres();

it('shows the HAProxy recipe in the manual as it is run here', () => {
  expect(readFileSync(new URL('../../docs/production.md', import.meta.url), 'utf8')).toContain(RECIPE);
});

it('lists a lone scheduler with its store, and lets it exit at once', async () => {
  const scheduler = await serve(await startMaster(), await sqlite.newStore(), { args: LONG_HANDOVER });

  expect((await scheduler.call('listSchedulers')).schedulers).toMatchObject([
    { role: 'leader', isSelf: true, store: `${scheduler.dataDir}/paceline.db`, settingsAgree: true },
  ]);
  expect(await scheduler.stop()).toMatchObject({ code: 0, stdout: expect.not.stringContaining(REDIRECTING) });
});

describe.skipIf(isSkipped)('schedulers on PostgreSQL', () => {
  it('say how they differ and leak nothing, and forget one that dies', async () => {
    const [master, store] = [await startMaster(), await newStore()];
    const tokensFile = fileWith(`ops:admin:${TOKEN}\nci:admin:${'b'.repeat(24)}\n`);
    const leader = await serve(master, store, { token: TOKEN, env: { PACELINE_TOKENS: `ops:admin:${TOKEN}` } });
    const args = ['--tokens-file', tokensFile, '--offer-hold', '9s'];
    const standby = await serve(master, store, { token: TOKEN, args, waitUntilReady: false });
    const listed = async () => (await leader.call('listSchedulers')).schedulers;
    await until(async () => (await listed())[1]?.tokensAgree === false);

    const cli = (command) => succeed(command, '--url', standby.url, '--token-file', fileWith(TOKEN));
    const [list, status] = await Promise.all([cli('schedulers'), cli('status')]);
    expect(list).toMatch(new RegExp(`${leader.url} +leader .* PostgreSQL at .* agree +agree`));
    expect(list).toContain(`${standby.url}: tokens, offerHold`);
    expect(status).toMatch(new RegExp(`Role: +standby\nLeader: +${leader.url}\nStore: +PostgreSQL at .*\nMaster:`));
    expect(await leader.metrics()).toMatchObject({
      paceline_schedulers: 2,
      'paceline_schedulers_differing{what="tokens"}': 1,
      'paceline_schedulers_differing{what="version"}': 0,
    });

    // The same tokens leave other marks for each pair of processes, so a mark is no digest to guess against.
    const marks = async () => {
      const rows = await runSql(store.store, 'SELECT entry FROM paceline.roster');
      const entry = rows.map((row) => JSON.parse(row.entry)).find(({ url }) => url === leader.url);
      return Object.values(entry.marks).map(({ tokens }) => tokens);
    };
    const [markBefore] = await marks();
    await standby.stop('SIGKILL');
    await until(async () => (await listed()).length === 1);
    await serve(master, store, { env: { PACELINE_TOKENS: `ops:admin:${TOKEN}` }, waitUntilReady: false });
    await until(async () => (await listed())[1]?.tokensAgree && (await marks()).length === 1);
    expect(await marks()).not.toContain(markBefore);
  });

  it('answer every request through a SIGTERM, and redirect while there is a successor', async () => {
    const [master, store] = [await startMaster(), await newStore()];
    const leader = await serve(master, store, { args: LONG_HANDOVER });
    const standby = await serve(master, store, { args: LONG_HANDOVER, waitUntilReady: false });
    await run(master, leader, service(1));
    await until(async () => (await leader.call('listSchedulers')).schedulers.length === 2);
    const events = startProgram(['events', 'web', '--type', 'job', '--url', leader.url]);

    leader.signal('SIGTERM');
    const askUntilRedirected = async (method, path, body?) => {
      let answer;
      do answer = await leader.request(method, path, body);
      while (answer.status === 200);
      return [answer.status, answer.headers.get('location')];
    };
    expect(
      await Promise.all([
        askUntilRedirected('GET', '/v1/jobs'),
        askUntilRedirected('POST', '/v1/jobs/web/scale', { instances: 1 }),
      ]),
    ).toEqual([
      [307, `${standby.url}/v1/jobs`],
      [307, `${standby.url}/v1/jobs/web/scale`],
    ]);
    expect((await leader.request('GET', '/readyz')).status).toBe(503);
    expect((await leader.call('listSchedulers')).schedulers).toMatchObject([
      { url: standby.url, role: 'leader' },
      { role: 'stopping', isSelf: true },
    ]);
    await events.until(async () => (await standby.call('restartJob', { name: 'web' })) && events.lines.length > 0);

    expect(await standby.stop()).toMatchObject({ code: 0, stdout: expect.not.stringContaining(REDIRECTING) });
    expect(await leader.ended).toMatchObject({ code: 0, stdout: expect.stringContaining(REDIRECTING) });
  });

  it.for(['directly', 'behind HAProxy'])(
    `fail no command through ${TAKEOVERS} planned restarts and ${TAKEOVERS} SIGKILLs, %s`,
    { timeout: 60_000 + TAKEOVERS * 30_000 },
    async (way, { skip }) => {
      if (way !== 'directly' && skipHaproxy) skip();
      const [master, { store }] = [await startMaster({ execute: true }), await newStore()];
      const tls = makeCertificates(RECIPE_NAMES);
      // Behind the proxy, the advertised addresses are of no use to a client.
      const wall = createServer((socket) => socket.destroy());
      onTestFinished(() => void wall.close());
      const advertised = (await listenOnLoopback(wall)).replace('http', 'https');
      const start = async (listen) => {
        const program = startProgram(
          [
            ...['serve', '--master', master.url, '--listen', listen, '--workers', '0', '--handover-time', '300ms'],
            ...['--tls-cert', fileWith(tls.cert), '--tls-key', fileWith(tls.key)],
            ...(way === 'directly' ? [] : ['--advertise-url', advertised]),
          ],
          { env: { PACELINE_STORE: store, PACELINE_TOKENS: `ops:admin:${TOKEN}` } },
        );
        const url = await program.until(() => /"url":"(https:[^"]+)"/.exec(program.lines.join())?.[1]);
        await program.until(() => program.lines.some((line) => /"msg":"(standby|leading)"/.test(line)));
        return { ...program, url, host: new URL(url).host };
      };
      let [leader, standby] = [await start('127.0.0.1:0'), await start('127.0.0.1:0')];
      const url =
        way === 'directly' ? `${leader.url},${standby.url}` : await startHaproxy([leader.host, standby.host], tls);
      const env = { PACELINE_URL: url, PACELINE_TOKEN: TOKEN, PACELINE_CA: fileWith(tls.ca) };

      const failures = [];
      const cli = async (...args) => {
        const ended = await startProgram(args, { env }).ended;
        if (ended.code !== 0) failures.push({ args, ...ended });
        return ended.stdout;
      };
      const [web, work] = [service(1), batch(1, { command: 'sleep 0.3' })].map((job) => fileWith(JSON.stringify(job)));
      const ticks = service(1, { name: 'ticks', command: 'for i in $(seq 100000); do echo $i; sleep 0.2; done' });
      await cli('run', web, fileWith(JSON.stringify(ticks)));
      const logs = startProgram(['logs', 'ticks', '--follow'], { env });
      const events = startProgram(['events', 'web', '--type', 'job'], { env });
      let [runs, scales, isOver] = [0, 0, false];
      const loop = async (step) => {
        while (!isOver && failures.length === 0) await step();
      };
      const loops = Promise.all([
        loop(() => cli('run', work, '--wait').then(() => runs++)),
        loop(() => cli('scale', 'web', String(2 + (scales % 2))).then(() => scales++)),
      ]);
      onTestFinished(() => void (isOver = true));

      for (let takeover = 0; takeover < 2 * TAKEOVERS && failures.length === 0; takeover++) {
        const before = [runs, scales];
        const ended = await leader.stop(takeover % 2 === 0 ? 'SIGTERM' : 'SIGKILL');
        expect(ended.code ?? 0).toBe(0);
        [leader, standby] = [standby, await start(leader.host)];
        await until(() => failures.length > 0 || (runs > before[0] && scales > before[1]));
      }
      isOver = true;
      await loops;

      expect(failures).toEqual([]);
      const status = async (name) => JSON.parse(await cli('status', name, '--json'));
      expect(await Promise.all(['work', 'web'].map(status))).toMatchObject([
        { execution: runs, status: 'succeeded' },
        { version: 1 + scales },
      ]);

      const ticksSoFar = logs.lines.length;
      await cli('scale', 'web', '1');
      await events.until(() => events.lines.some((line) => line.includes(`version ${2 + scales}`)));
      await logs.until(() => logs.lines.length > ticksSoFar);
      expect(logs.lines).toEqual(logs.lines.map((_line, at) => String(at + 1)));
    },
  );
});
