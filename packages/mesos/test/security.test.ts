import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { makeCertificates } from '@paceline/testkit/certificates';
import { readRecording } from '@paceline/testkit/recordings';
import { answer, FRAMEWORK, redirectTo, scriptedMaster, subscribe } from './scripted-master.js';

describe('basic authentication', () => {
  const credentials = { principal: 'scheduler', secret: 'sésame' };
  const token = Buffer.from('scheduler:sésame').toString('base64');
  const recorded = readRecording('authentication').filter((line) => line.call);

  it.each([
    ['no credentials', recorded[0], undefined, 'unauthorized', /Give a principal and secret/],
    ['a wrong secret', recorded[1], credentials, 'unauthorized', /Give a principal and secret/],
    ['another principal', recorded[2], credentials, 'bad-request', /does not match principal 'other'/],
  ])("explains Mesos' answer to %s, without the secret", async (_, line, credentials, code, message) => {
    const master = await scriptedMaster();
    master.onSubscribe = answer(line.status, line.text, line.headers);
    const cause = await subscribe(master.url, { credentials }).firstFailure();
    expect(cause).toMatchObject({ code, message: expect.stringMatching(message) });
    expect(inspect(cause, { depth: 9 })).not.toMatch(new RegExp(`sésame|${token}`));
  });

  it('goes with every request, also after a redirect', async () => {
    const [standby, leader] = [await scriptedMaster(), await scriptedMaster()];
    standby.onSubscribe = redirectTo(leader);
    const run = subscribe(standby.url, { credentials, framework: { ...FRAMEWORK, principal: 'scheduler' } });
    await run.subscriptions(1);
    await Promise.all([run.client.send({ type: 'revive' }), run.acknowledge()]);
    expect(leader.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Basic ${token}`));
    expect(leader.subscribes[0].call.subscribe.framework_info.principal).toBe('scheduler');
  });
});

describe('TLS', () => {
  const { ca, ...server } = makeCertificates();

  it('trusts a private CA for the stream, calls and acks, through a redirect', async () => {
    const [standby, leader] = [await scriptedMaster(server), await scriptedMaster(server)];
    standby.onSubscribe = redirectTo(leader);
    const run = subscribe(standby.url, { ca });
    await run.subscriptions(1);
    await run.client.send({ type: 'revive' });
    expect([await run.acknowledge(), run.client.leaderUrl, leader.calls.length]).toEqual([undefined, leader.url, 2]);
  });

  it('is used for an address without a scheme once there is a CA', async () => {
    const master = await scriptedMaster(server);
    const run = subscribe(`127.0.0.1:${master.port}`, { ca });
    await run.subscriptions(1);
    expect(run.client.leaderUrl).toBe(master.url);
  });

  it.each([
    ['no CA', undefined],
    ['another CA', makeCertificates().ca],
  ])('refuses the certificate with %s, and names the remedy', async (_, ca) => {
    const master = await scriptedMaster(server);
    const cause = await subscribe(master.url, { ca }).firstFailure();
    expect(cause).toMatchObject({ code: 'tls', message: expect.stringContaining('give the CA') });
    expect(master.requests).toEqual([]);
  });

  describe('with a master that needs a client certificate', () => {
    const { ca: clientCa, ...clientCertificate } = makeCertificates();
    const demanding = { ...server, ca: clientCa, requestCert: true, rejectUnauthorized: true };

    it('shows it on the stream, calls and acks', async () => {
      const master = await scriptedMaster(demanding);
      const run = subscribe(master.url, { ca, clientCertificate });
      await run.subscriptions(1);
      await Promise.all([run.client.send({ type: 'revive' }), run.acknowledge()]);
      expect(master.requests.map(({ socket }) => socket.authorized)).toEqual([true, true, true]);
    });

    it.each(['TLSv1.2', 'TLSv1.3'])('names it as the remedy under %s', async (maxVersion) => {
      const run = subscribe((await scriptedMaster({ ...demanding, maxVersion })).url, { ca });
      expect((await run.firstFailure()).message).toContain('client certificate');
    });

    it("refuses a key that is not the certificate's", () => {
      const options = { clientCertificate: { cert: clientCertificate.cert, key: server.key } };
      expect(() => subscribe('127.0.0.1:1', options)).toThrow(/its own key/);
    });
  });

  it('is never dropped for a redirect', async () => {
    const [secure, plain] = [await scriptedMaster(server), await scriptedMaster()];
    secure.onSubscribe = answer(307, '', { location: `${plain.url}/api/v1/scheduler` });
    const cause = await subscribe(secure.url, { ca }).firstFailure();
    expect([cause.code, plain.requests]).toEqual(['insecure-redirect', []]);
  });
});
