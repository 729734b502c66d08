import { OfferPool, storageOf } from '@paceline/core';
import { startFakeMaster } from '@paceline/fake-master';
import { OperatorClient, SchedulerClient, type OperationUpdate } from '@paceline/mesos';
import { needOf, OperationBuilder, TaskBuilder } from '@paceline/taskbuilder';
import { expect, it, onTestFinished, vi } from 'vitest';

const labels = { owner: 'db-0' };
const TASK = { resources: { cpus: 1, mem: 256 }, command: 'sleep 1000' };
const POD = { ...TASK, resourceLimits: { mem: 'unlimited' }, sidecars: [{ name: 'log', ...TASK }] } as const;
const PATIENCE = { interval: 5, timeout: 10_000 };

it.each([
  ['a task', TASK, 'cpus:1;mem:256;disk:100'],
  ['a pod with limits', POD, 'cpus:4;mem:1024;disk:500'],
  ['a task on static reservations', TASK, 'cpus(db):1;mem(db):256;disk(db):500'],
])('the master takes every step in the life of the volume of %s', async (_, spec, resources) => {
  const master = await startFakeMaster({ resources });
  const framework = { name: 'test', user: 'nobody', roles: ['db'], principal: 'me', failoverTimeoutSeconds: 60 };
  const client = new SchedulerClient({ master: master.url, framework: { ...framework, rolesWithoutMinimum: ['db'] } });
  const operator = new OperatorClient({ master: master.url });
  onTestFinished(async () => {
    await Promise.all([client.close(), operator.close()]);
    await master.close();
  });
  const pool = new OfferPool({ holdMs: Infinity });
  const feedback: OperationUpdate[] = [];
  const states = new Map<string, string | undefined>();
  let agentId = '';
  client.subscribe(undefined, {
    onEvent(event) {
      if (event.type === 'offers') for (const offer of event.offers) agentId = pool.add(offer, 0).agentId;
      else if (event.type === 'operation-update') feedback.push(event.update);
      else if (event.type === 'update') {
        const { taskId, state, uuid } = event.update;
        states.set(taskId, state);
        if (uuid) client.acknowledge({ agentId, taskId, uuid }, () => {});
      }
    },
    onDisconnected() {},
  });
  const until = (isMet: () => boolean) => vi.waitUntil(isMet, PATIENCE);
  const hasVolume = () => pool.offersOn(agentId).some(({ storage }) => storage.volumes.length > 0);
  const takeOffers = () => {
    const claim = pool.claim(agentId);
    pool.spend(claim);
    return claim.offers;
  };
  const send = (bytes) => client.send({ type: 'encoded', bytes });
  const storage = async () => storageOf((await operator.getAgents()).agents![0]!.total_resources!);

  await until(() => pool.size > 0);
  const creating = new OperationBuilder(takeOffers(), framework);
  creating.createVolume({ id: 'v1', path: 'data', sizeMiB: 100 }, labels, { reserveId: 'a', createId: 'b' });
  expect(creating.reserve(needOf(spec).scalarsMilli, labels, 'c')).toEqual([]);
  await send(creating.encodeAccept());

  await until(hasVolume);
  const launching = new TaskBuilder(takeOffers());
  launching.build(spec, { taskId: 'db-0-1', own: { labels, volumes: [{ id: 'v1', path: 'moved' }] } });
  await send(launching.encodeAccept({ refuseSeconds: 0 }));
  await until(() => states.get('db-0-1') === 'TASK_RUNNING');
  expect((await storage()).volumes).toMatchObject([{ id: 'v1', sizeMiB: 100, role: 'db', principal: 'me' }]);

  await client.send({ type: 'kill', taskId: 'db-0-1', agentId });
  await until(() => [...states.values()].every((state) => state === 'TASK_KILLED') && hasVolume());
  const destroying = new OperationBuilder(takeOffers(), framework);
  destroying.destroyVolume('v1', 'd');
  destroying.unreserve(labels, 'e');
  await send(destroying.encodeAccept());

  const ids = [...creating.operations, ...destroying.operations].map(({ id }) => id);
  await until(() => feedback.length >= ids.length);
  expect(feedback).toMatchObject(ids.map((operationId) => ({ operationId, state: 'OPERATION_FINISHED' })));
  expect((await storage()).volumes).toEqual([]);
});
