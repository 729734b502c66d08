// Some services have a readiness check, which Mesos runs or the scheduler probes, and which fails for a while.
import { FakeMasterError } from '@paceline/fake-master';
import type { World } from './world/world.js';

export function anyReadinessKeys({ chance }: World, port: string) {
  if (!chance.happens(0.3)) return undefined;
  const readiness = { [chance.oneOf(['http', 'tcp'])]: { port }, interval: '1s', timeout: '2s' };
  return { readiness, ...(chance.happens(0.4) && { container: { type: 'docker', image: 'web' } }) };
}

export function failReadiness({ chance, mesos, readiness, time }: World) {
  const forMs = chance.oneOf([500, 5000, 35_000]);
  const untilMs = time.nowMs + forMs;
  const answer = chance.oneOf(['silence', { connected: false }] as const);
  readiness.answer = () => (time.nowMs < untilMs ? answer : undefined);
  const setCheck = (taskId: string, result: 'pass' | 'fail' | 'empty') => {
    try {
      mesos.faults.setCheck({ taskId, result });
    } catch (error) {
      // The task has ended, or has yet to start.
      if (!(error instanceof FakeMasterError)) throw error;
    }
  };
  for (const { taskId } of mesos.runningTasks()) {
    if (!mesos.infoOf(taskId)?.check || chance.happens(0.5)) continue;
    setCheck(taskId, chance.oneOf(['fail', 'empty'] as const));
    time.after(forMs, () => setCheck(taskId, 'pass'));
  }
}
