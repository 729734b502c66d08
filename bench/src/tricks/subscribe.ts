import { SchedulerClient, type SubscriptionListener } from '@paceline/mesos';

export const SCHEDULER_PATH = '/api/v1/scheduler';
export const PROTOBUF_HEADERS = ['content-type', 'application/x-protobuf', 'accept', 'application/x-protobuf'];

/** Resolves once subscribed. Any failure ends the program, since it would spoil the timing. */
export function subscribe(master: string, listener: Partial<SubscriptionListener> = {}): Promise<SchedulerClient> {
  const framework = { name: 'loop', user: 'nobody', roles: ['*'], failoverTimeoutSeconds: 0 };
  const client = new SchedulerClient({ master, framework });
  const fail = (cause: Error): never => {
    throw cause;
  };
  return new Promise((resolve) => {
    client.subscribe(undefined, {
      ...listener,
      onEvent: (event) => (event.type === 'subscribed' ? resolve(client) : listener.onEvent?.(event)),
      onDisconnected: fail,
      onAttemptFailed: fail,
    });
  });
}
