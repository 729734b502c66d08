import { counted } from '@paceline/text';
import { formatNumber } from '@paceline/text/numbers';
import { faultsIn } from '../harness/audit.js';
import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import { startStandby, type SchedulerProcess } from '../harness/scheduler-process.js';
import type { Scope } from '../harness/scope.js';
import { Watch } from '../harness/watch.js';
import { say } from '../progress.js';
import type { Round } from '../report/result.js';
import { nextLaunchMs, untilReconciled } from '../storms/recovery.js';
import { LATE_HEALTH_CHECK, plainAgents, stormJob, TASKS_PER_AGENT } from '../storms/workload.js';

interface Seconds {
  readonly toLaunch: number;
  readonly toReconcile: number;
}

/**
 * A service fills the cluster and wants two agents more. The leader gets SIGKILL, and one of them joins. Its successor
 * later gets SIGSTOP, and the other joins. Each clock stops when the master sees the standby's first launch.
 */
export async function runTakeover(
  scope: Scope,
  atLeastTasks: number,
  { setup, patienceMs }: RunOptions,
): Promise<Round> {
  const agents = plainAgents(Math.ceil(atLeastTasks / TASKS_PER_AGENT));
  let running = agents.length * TASKS_PER_AGENT;
  const first = await startRig(scope, { agents, seed: 1, taskRunMs: Infinity }, { ...setup, store: 'postgres' });
  const { master, prepared } = first;
  const second = await startStandby(scope, prepared);
  const meter = new Meter(second.child.pid);
  await first.api.submit(stormJob(running + 2 * TASKS_PER_AGENT, { kind: 'service', ...LATE_HEALTH_CHECK }));
  const watch = await Watch.start(scope, { master, meter, patienceMs });
  if (!(await watch.until('running', running))) {
    return { figures: {}, timeline: [], faults: faultsIn(watch.books, running, watch.books.running) };
  }

  const faults: string[] = [];
  async function timeTakeover({ api }: SchedulerProcess, failLeader: () => unknown): Promise<Seconds> {
    const failedMs = performance.now();
    await failLeader();
    await master.call('addAgents', plainAgents(1));
    const toLaunch = ((await nextLaunchMs(scope, master, running)) - failedMs) / 1000;
    const toReconcile = ((await untilReconciled(scope, master, api)) - failedMs) / 1000;
    running += TASKS_PER_AGENT;
    await watch.until('running', running);
    const { counts } = await api.call('getJob', { name: 'storm' });
    if (counts.running !== running) {
      const [seen, real] = [formatNumber(counts.running), formatNumber(running)];
      faults.push(`The standby counts ${seen} instances as running, not ${real}.`);
    }
    return { toLaunch, toReconcile };
  }

  say(`  Killing the leader, with ${counted(running, 'task')} running`);
  const killed = await timeTakeover(second, () => first.child.stop('SIGKILL'));
  const { peakMemoryMiB } = meter.figures(running);

  const third = await startStandby(scope, prepared);
  say('  Freezing its successor');
  // A frozen process would not act on the SIGTERM that ends the others.
  scope.defer(() => second.child.stop('SIGKILL'));
  const frozen = await timeTakeover(third, () => second.child.process.kill('SIGSTOP'));

  return {
    figures: {
      takeoverSeconds: killed.toLaunch,
      frozenTakeoverSeconds: frozen.toLaunch,
      reconcileSeconds: killed.toReconcile,
      peakMemoryMiB,
    },
    timeline: [],
    faults: [...faultsIn(watch.books, running, watch.books.running), ...faults],
  };
}
