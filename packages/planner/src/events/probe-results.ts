import { UpdateBatch, type CheckResult } from '@paceline/mesos/codec';
import { updateFromMaster } from '../recovery/master-update.js';
import type { Probe } from '../tasks/probes.js';
import { isSameReadiness, readinessOf } from '../tasks/readiness.js';
import { catchUp } from '../workloads/instances.js';
import type { Owners } from './owners.js';

/** A result that differs from the last is stored, and is published as the update that Mesos would have sent. */
export function applyProbeResult(owners: Owners, probe: Probe, result: CheckResult): void {
  const { context, tasks, probes } = owners;
  probes.finish(probe, (task, check) => {
    const readiness = readinessOf(result, check);
    if (isSameReadiness(readiness, task.status.readiness)) return;
    catchUp(owners, task);
    const { status } = task;
    tasks.setStatus(task, {
      ...status,
      readiness,
      sinceMs: readiness.state === 'passing' ? context.nowMs : status.sinceMs,
    });
    const update = updateFromMaster(task, 'TASK_RUNNING', 'REASON_TASK_CHECK_STATUS_UPDATED');
    const healthy = status.health === 'unknown' ? undefined : status.health === 'healthy';
    context.step.addUpdates(UpdateBatch.from([{ ...update, source: undefined, healthy, check: result }]));
    context.step.readinessChecks.set(task.taskId, check);
  });
}
