import { expect, onTestFinished } from 'vitest';
import { SchedulerClient } from '@paceline/mesos';
import { decode } from '@paceline/mesos-kit/wire';
import { record, serve, subscribed } from '@paceline/testkit/scripted-server';

export { record, serve, subscribed };

export const FRAMEWORK = { name: 'test', user: 'nobody', roles: ['prod'], failoverTimeoutSeconds: 600 };
export const ACK = { agentId: 'agent', taskId: 'task', uuid: '00112233445546778899aabbccddeeff' };

export const rescind = (value) => record({ type: 'RESCIND', rescind: { offer_id: { value } } });

/** A master that accepts everything, until the test replaces `onSubscribe` or `onCall`. */
export async function scriptedMaster(tls = undefined) {
  const master = {
    subscribes: [],
    calls: [],
    openStream: ({ response }) =>
      response.writeHead(200, { 'mesos-stream-id': `stream-${master.subscribes.length}` }).flushHeaders(),
    accept(request, heartbeatSeconds = undefined) {
      master.openStream(request);
      request.response.write(subscribed(heartbeatSeconds));
    },
    onSubscribe: (request) => master.accept(request),
    onCall: ({ response }) => response.writeHead(202).end(),
    stream: () => master.subscribes.at(-1).response,
  };
  const server = await serve((request) => {
    request.call = decode('scheduler.Call', request.body);
    const isSubscribe = request.call.type === 'SUBSCRIBE';
    (isSubscribe ? master.subscribes : master.calls).push(request);
    (isSubscribe ? master.onSubscribe : master.onCall)(request);
  }, tls);
  return Object.assign(master, server);
}

export const answer =
  (status, text = '', headers = {}) =>
  ({ response }) =>
    response.writeHead(status, headers).end(text);

export const redirectTo = ({ port }, path = '/master/api/v1/scheduler') =>
  answer(307, '', { location: `//127.0.0.1:${port}${path}` });

/** Subscribes a client that lasts for one test, and records what its listener hears. */
export function subscribe(master, options = {}, hooks = {}) {
  const client = new SchedulerClient({ master, framework: FRAMEWORK, minBackoffMs: 5, ...options });
  onTestFinished(() => client.close());
  const heard = { events: [], disconnects: [], failures: [] };
  const listener = {
    onEvent: (event) => heard.events.push(event),
    onDisconnected: (cause) => heard.disconnects.push(cause),
    onAttemptFailed: (cause, retryInMs) => heard.failures.push({ cause, retryInMs }),
    ...hooks,
  };
  client.subscribe(undefined, listener);
  return {
    client,
    listener,
    ...heard,
    subscriptions: (count) =>
      expect.poll(() => heard.events.filter(({ type }) => type === 'subscribed').length).toBeGreaterThanOrEqual(count),
    async firstFailure() {
      await expect.poll(() => heard.failures.length).toBeGreaterThan(0);
      return heard.failures[0].cause;
    },
    acknowledge: (ack = ACK) => new Promise((resolve) => client.acknowledge(ack, resolve)),
  };
}
