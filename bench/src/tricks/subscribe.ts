import { SchedulerClient, type UpdateBatch } from '@paceline/mesos';

export const SCHEDULER_PATH = '/api/v1/scheduler';
export const PROTOBUF_HEADERS = ['content-type', 'application/x-protobuf', 'accept', 'application/x-protobuf'];

/** Resolves once subscribed. Any failure ends the program, since it would spoil the timing. */
export function subscribe(master: string, onUpdates: (updates: UpdateBatch) => void): Promise<SchedulerClient> {
  const framework = { name: 'loop', user: 'nobody', roles: ['*'], failoverTimeoutSeconds: 0 };
  const client = new SchedulerClient({ master, framework });
  const fail = (cause: Error): never => {
    throw cause;
  };
  return new Promise((resolve) => {
    const onEvent = (): void => resolve(client);
    client.subscribe(undefined, { onEvent, onUpdates, onDisconnected: fail, onAttemptFailed: fail });
  });
}
