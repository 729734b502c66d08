import type { StatusUpdate, TaskAddress } from '@paceline/mesos/codec';

/** The update that the master would send, for what it tells only in other ways. */
export function updateFromMaster(
  { taskId, agentId }: TaskAddress,
  state: StatusUpdate['state'],
  reason: StatusUpdate['reason'],
  message?: string,
): StatusUpdate {
  const absent = { healthy: undefined, timestampSeconds: undefined, uuid: undefined };
  return { taskId, agentId, state, source: 'SOURCE_MASTER', reason, message, ...absent };
}
