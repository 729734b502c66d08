// Masters announce themselves by a host name, which the scheduler's machine may not know.
import dns from 'node:dns';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { OperatorClient } from '@paceline/mesos';
import { makeCertificates } from '@paceline/testkit/certificates';
import { skipZooKeeper, startZooKeeper } from '@paceline/testkit/zookeeper';
import { answer, scriptedMaster, serve, subscribe } from './scripted-master.js';

const NAME = 'master.invalid';
const redirectToName = ({ port }) => answer(307, '', { location: `//${NAME}:${port}/master/api/v1/scheduler` });

let lookUpName;
beforeEach(() => {
  const { lookup } = dns;
  lookUpName = vi.fn((done) => setImmediate(done, Object.assign(new Error('unknown name'), { code: 'ENOTFOUND' })));
  vi.spyOn(dns, 'lookup').mockImplementation((name, ...rest) =>
    name.endsWith('.invalid') ? lookUpName(rest.at(-1)) : lookup(name, ...rest),
  );
});
afterEach(() => void vi.restoreAllMocks());

it('reaches a listed leader although a standby redirects to its name, and otherwise gives the remedy', async () => {
  const [standby, leader] = [await scriptedMaster(), await scriptedMaster()];
  standby.onSubscribe = redirectToName(leader);
  const run = subscribe(`${standby.url},${leader.url}`);
  await run.subscriptions(1);
  expect(run.client.leaderUrl).toBe(leader.url);
  expect((await run.firstFailure()).message).toMatch(/master\.invalid.*listed by IP address/);
});

describe.skipIf(skipZooKeeper)('a master in ZooKeeper', () => {
  let zookeeper;
  let paths = 0;
  beforeAll(async () => {
    zookeeper = await startZooKeeper();
  });
  afterAll(() => zookeeper?.stop());

  /** Takes a name and a server for each master, the leader first. */
  async function register(...masters) {
    const path = `/names-${paths++}`;
    for (const [at, [hostname, { port }]] of masters.entries()) {
      const data = JSON.stringify({ address: { hostname, ip: '127.0.0.1', port } });
      await zookeeper.create(`${path}/json.info_000000000${at}`, data);
    }
    return `zk://127.0.0.1:${zookeeper.port}${path}`;
  }

  it.each(['fails', 'hangs'])('is reached at its IP address when the look-up %s', async (outcome) => {
    if (outcome === 'hangs') lookUpName.mockImplementation(() => undefined);
    const master = await scriptedMaster();
    const run = subscribe(await register([NAME, master]));
    await run.subscriptions(1);
    await run.client.send({ type: 'revive' });
    expect([await run.acknowledge(), run.failures, lookUpName.mock.calls.length]).toEqual([undefined, [], 1]);
  });

  it('is reached for operator calls too', async () => {
    const master = await serve(answer(202));
    const operator = new OperatorClient({ master: await register([NAME, master]) });
    onTestFinished(() => operator.close());
    await operator.call({});
    expect(master.requests[0].headers.host).toBe(`${NAME}:${master.port}`);
  });

  it('is reached through a redirect before ZooKeeper says that it leads', async () => {
    const [deposed, leader] = [await scriptedMaster(), await scriptedMaster()];
    deposed.onSubscribe = redirectToName(leader);
    const run = subscribe(await register(['deposed.invalid', deposed], [NAME, leader]));
    await run.subscriptions(1);
    expect(run.client.leaderUrl).toBe(`http://${NAME}:${leader.port}`);
  });

  it('must have a certificate for its name, not for the address', async () => {
    const { ca, ...tls } = makeCertificates(`DNS:${NAME},IP:127.0.0.1`);
    const master = await scriptedMaster(tls);
    await subscribe(await register([NAME, master]), { ca }).subscriptions(1);
    const cause = await subscribe(await register(['other.invalid', master]), { ca }).firstFailure();
    expect([cause.code, master.subscribes.length]).toEqual(['tls', 1]);
  });
});
