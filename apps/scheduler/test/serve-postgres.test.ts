// A scheduler that starts before its database.
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { usePostgresServer } from '@paceline/testkit/postgres';
import { startFakeMaster, startScheduler, stopAll } from '@paceline/test-programs';
import { runInProcess } from './cli/support.js';

const { isSkipped, server } = usePostgresServer();
afterAll(stopAll);

describe.skipIf(isSkipped)('PostgreSQL at the start', () => {
  it.each([
    ['down', 'stop', 'start', /ECONNREFUSED/],
    ['silent', 'pause', 'resume', /Starting|timeout/],
  ])('is waited for while it is %s, and the probes say so', async (_, leave, comeBack, problem) => {
    const [store, master] = await Promise.all([server().createDatabase(), startFakeMaster()]);
    await server()[leave]();
    onTestFinished(() => server()[comeBack]());
    const scheduler = await startScheduler({ master: master.url, store, waitUntilReady: false });
    expect(await scheduler.get('/healthz')).toEqual({ alive: true });
    await expect
      .poll(() => scheduler.request('GET', '/readyz'))
      .toMatchObject({ status: 503, body: { problem: expect.stringMatching(problem) } });
    await server()[comeBack]();
    await scheduler.untilReady();
    expect((await scheduler.stop()).code).toBe(0);
  });

  it.each(['wrong', ''])('is not waited for with the password "%s"', async (password) => {
    const [store, master] = await Promise.all([server().createDatabase(), startFakeMaster()]);
    const env = { PACELINE_STORE: store, PGPASSWORD: password };
    const ended = runInProcess(['serve', '--master', master.url, '--listen', '127.0.0.1:0'], env);
    expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining('Check the user, password') });
  });
});
