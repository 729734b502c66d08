import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { locateMaster } from '@paceline/mesos';
import { recordedMasterZnodes, skipZooKeeper, startZooKeeper } from '@paceline/testkit/zookeeper';
import { scriptedMaster, subscribe } from './scripted-master.js';

describe('addresses', () => {
  it.each([
    ['m1:5050, m2:5051,', ['http://m1:5050', 'http://m2:5051']],
    ['m1,[::1]', ['http://m1:5050', 'http://[::1]:5050']],
    ['HTTPS://M1/mesos/', ['https://m1/mesos']],
    ['http://m1:5050/api/v1/scheduler,m1:5050', ['http://m1:5050']],
  ])('reads %j', async (address, candidates) => {
    expect(await locateMaster(address).candidates()).toEqual(candidates);
  });

  it.each([
    '',
    'ftp://m1',
    'm1:99999',
    'm1:hunter2',
    'http://me:hunter2@m1',
    'http://me:hunter2,x@m1',
    'http://m1?password=hunter2',
    'zk:/me:hunter2@z1/mesos',
    'zk://me:hunter2@z1:2181',
    'zk://me:hunter2@z1:2181/',
    'zk://me:hunter2@z1:port/mesos',
    'zk://me:hunter2@z1:2181/a//b',
    'zk://hunter2@z1/mesos',
  ])('refuses %j with the remedy and no password', (address) => {
    const message = expect.stringMatching(/^(?!.*hunter2).*Write (http|zk):/);
    expect(() => locateMaster(address)).toThrow(expect.objectContaining({ code: 'bad-address', message }));
  });
});

describe.skipIf(skipZooKeeper)('ZooKeeper', () => {
  let zookeeper;
  beforeAll(async () => {
    zookeeper = await startZooKeeper();
  });
  afterAll(() => zookeeper?.stop());

  /** Registers the recorded masters, and returns a function that takes the leader away. */
  async function elect(path, leaderPort = 15050, standbyPort = 15060) {
    const znodes = recordedMasterZnodes(leaderPort, standbyPort);
    await zookeeper.create(`${path}/log_replicas`);
    for (const { name, data } of znodes) await zookeeper.create(`${path}/${name}`, data);
    return () => zookeeper.remove(`${path}/${znodes[0].name}`);
  }

  function locate(address, options = {}) {
    const locator = locateMaster(address, options);
    onTestFinished(() => locator.close());
    return locator;
  }

  /** A relay to ZooKeeper that can refuse connections, or swallow what it is sent. */
  async function relay() {
    const link = { mode: 'open', connections: 0, sockets: [], cut: () => link.sockets.forEach((s) => s.destroy()) };
    const server = createServer((near) => {
      link.connections++;
      if (link.mode === 'refusing') return near.destroy();
      const far = connect(zookeeper.port, '127.0.0.1');
      link.sockets.push(near, far);
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        from.on('error', () => undefined);
        from.on('data', (data) => link.mode === 'open' && to.write(data));
        from.on('close', () => link.mode === 'open' && to.destroy());
      }
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close() && link.cut());
    return Object.assign(link, { port: server.address().port });
  }

  it('finds the leader among recorded znodes, and moves the subscription when it changes', async () => {
    const [first, second] = [await scriptedMaster(), await scriptedMaster()];
    const depose = await elect('/mesos', first.port, second.port);
    const { client, subscriptions, disconnects } = subscribe(`zk://127.0.0.1:${zookeeper.port}/mesos`);
    await subscriptions(1);
    expect(client.leaderUrl).toBe(`http://localhost:${first.port}`);
    await depose();
    await subscriptions(2);
    expect(client.leaderUrl).toBe(`http://localhost:${second.port}`);
    expect(disconnects).toMatchObject([{ code: 'leader-changed' }]);
    expect(second.subscribes[0].call.framework_id.value).toBe('framework');
  });

  it('says that no master is registered, then sees the first one come', async () => {
    const locator = locate(`zk://127.0.0.1:${zookeeper.port}/late/mesos`);
    const onChange = vi.fn();
    locator.onChange(onChange);
    await expect(locator.candidates()).rejects.toMatchObject({ code: 'no-leader' });
    await elect('/late/mesos');
    await expect.poll(() => locator.candidates()).toEqual(['http://localhost:15050']);
    expect(onChange).toHaveBeenCalledOnce();
  });

  it('reads a protected path with the password, and never repeats a wrong one', async () => {
    await elect('/locked');
    await zookeeper.restrict('/locked', `me:${createHash('sha1').update('me:p@ss/word').digest('base64')}`);
    const read = (password) => locate(`zk://me:${password}@127.0.0.1:${zookeeper.port}/locked`).candidates();
    expect(await read('p@ss/word')).toEqual(['http://localhost:15050']);
    await expect(read('hunter2')).rejects.toThrow(/^(?!.*hunter2).*NO_AUTH/);
  });

  it.each(['refusing', 'silent'])('sees a change made while the link was %s past its session', async (mode) => {
    const depose = await elect(`/${mode}`);
    const link = await relay();
    const locator = locate(`zk://127.0.0.1:${link.port}/${mode}`, { sessionTimeoutMs: 1000 });
    await expect.poll(() => locator.candidates()).toEqual(['http://localhost:15050']);
    link.mode = mode;
    if (mode === 'refusing') link.cut();
    await depose();
    await sleep(1500);
    expect(await locator.candidates()).toEqual(['http://localhost:15050']);
    link.mode = 'open';
    await expect.poll(() => locator.candidates()).toEqual(['http://localhost:15060']);
  });

  it('watches again after its session expired while the process was frozen', async () => {
    const depose = await elect('/frozen');
    const locator = locate(`zk://127.0.0.1:${zookeeper.port}/frozen`, { sessionTimeoutMs: 1000 });
    await expect.poll(() => locator.candidates()).toEqual(['http://localhost:15050']);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    await depose();
    await expect.poll(() => locator.candidates()).toEqual(['http://localhost:15060']);
  });

  it('explains that ZooKeeper cannot be reached, and stops trying once closed', async () => {
    const link = Object.assign(await relay(), { mode: 'refusing' });
    const locator = locate(`zk://127.0.0.1:${link.port}/mesos`, { sessionTimeoutMs: 300 });
    await expect(locator.candidates()).rejects.toThrow(/Cannot read zk:.*ZooKeeper is running/);
    await locator.close();
    await sleep(100);
    const { connections } = link;
    await sleep(1200);
    expect(link.connections).toBe(connections);
  });
});
