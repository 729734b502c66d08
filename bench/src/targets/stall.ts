import { counted } from '@paceline/text';
import { withUnit } from '@paceline/text/numbers';
import { faultsInLaunches } from '../harness/audit.js';
import { takeHolds } from '../harness/hold-meter.js';
import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { say } from '../progress.js';
import { OPERATION_LABELS, OPERATION_NAMES, type MeasureName } from '../report/measures.js';
import type { Round } from '../report/result.js';
import { clusterFor, LargeService } from './large-service.js';
import { OPERATIONS } from './operations.js';

/** Times the scheduler's event loop during each operation on one service of `tasks` running tasks. */
export async function runStall(scope: Scope, tasks: number, { setup, patienceMs }: RunOptions): Promise<Round> {
  const rig = await startRig(scope, clusterFor(tasks), { ...setup, probesHolds: true });
  const { master, child } = rig;
  const meter = new Meter(child.pid);
  const service = new LargeService(scope, rig, tasks, patienceMs);
  say(`  Starting a service of ${counted(tasks, 'task')}`);
  await service.submit();
  await master.call('openOffers');

  const figures: Partial<Record<MeasureName, number | undefined>> = {};
  for (const name of OPERATION_NAMES) {
    const operation = OPERATIONS[name];
    await service.untilRunning(tasks);
    await operation.prepare?.(service);
    const before = await master.call('readBooks');
    await takeHolds(scope, child);
    const startMs = performance.now();
    await operation.apply(service, before);
    figures[`${name}ReachSeconds`] = (performance.now() - startMs) / 1000;
    await operation.finish?.(service);
    const { holdMs, holdWithGcMs, holdCpuMs } = await takeHolds(scope, child);
    figures[`${name}HoldMs`] = holdMs;
    figures[`${name}HoldWithGcMs`] = holdWithGcMs;
    figures[`${name}HoldCpuMs`] = holdCpuMs;
    const byCpu = holdCpuMs === undefined ? '' : ` (${withUnit(holdCpuMs, 'ms')} by CPU time)`;
    say(`  ${OPERATION_LABELS[name]} held the event loop for ${withUnit(holdMs, 'ms')}${byCpu}`);
    await operation.undo?.(service);
  }
  // Instances are launched again on purpose, so the master's count of doubles says nothing.
  const faults = faultsInLaunches({ ...(await master.call('readBooks')), doubles: 0, strays: 0 });
  return { figures: { ...figures, peakMemoryMiB: meter.figures(tasks).peakMemoryMiB }, timeline: [], faults };
}
