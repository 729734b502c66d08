import { counted } from '@paceline/text';
import { formatNumber } from '@paceline/text/numbers';
import { faultsIn } from '../harness/audit.js';
import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import { startStandby } from '../harness/scheduler-process.js';
import type { Scope } from '../harness/scope.js';
import { Watch } from '../harness/watch.js';
import { say } from '../progress.js';
import type { Round } from '../report/result.js';
import { nextLaunchMs, untilReconciled } from '../storms/recovery.js';
import { LATE_HEALTH_CHECK, plainAgents, stormJob, TASKS_PER_AGENT } from '../storms/workload.js';

/**
 * A service fills the cluster and wants one agent more. The leader gets SIGKILL, so its lease has to lapse, and
 * that agent joins. The clock stops when the master sees the standby's first launch.
 */
export async function runTakeover(
  scope: Scope,
  atLeastTasks: number,
  { setup, patienceMs }: RunOptions,
): Promise<Round> {
  const agents = plainAgents(Math.ceil(atLeastTasks / TASKS_PER_AGENT));
  const running = agents.length * TASKS_PER_AGENT;
  const tasks = running + TASKS_PER_AGENT;
  const leader = await startRig(scope, { agents, seed: 1, taskRunMs: Infinity }, { ...setup, store: 'postgres' });
  const { master } = leader;
  const standby = await startStandby(scope, leader.prepared);
  const meter = new Meter(standby.child.pid);
  await leader.api.submit(stormJob(tasks, { kind: 'service', ...LATE_HEALTH_CHECK }));
  const watch = await Watch.start(scope, { master, meter, patienceMs });
  if (!(await watch.until('running', running))) {
    return { figures: {}, timeline: [], faults: faultsIn(watch.books, running, watch.books.running) };
  }

  say(`  Killing the leader, with ${counted(running, 'task')} running`);
  const killedMs = performance.now();
  await leader.child.stop('SIGKILL');
  await master.call('addAgents', plainAgents(1));
  const takeoverSeconds = ((await nextLaunchMs(scope, master, running)) - killedMs) / 1000;
  const reconcileSeconds = ((await untilReconciled(scope, master, standby.api)) - killedMs) / 1000;

  await watch.until('running', tasks);
  const faults = faultsIn(watch.books, tasks, watch.books.running);
  const { counts } = await standby.api.call('getJob', { name: 'storm' });
  if (counts.running !== tasks) {
    faults.push(`The standby counts ${formatNumber(counts.running)} instances as running, not ${formatNumber(tasks)}.`);
  }
  const { peakMemoryMiB } = meter.figures(tasks);
  return { figures: { takeoverSeconds, reconcileSeconds, peakMemoryMiB }, timeline: [], faults };
}
