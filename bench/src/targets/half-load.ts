import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { Watch } from '../harness/watch.js';
import type { Round } from '../report/result.js';
import type { StormSize } from '../storms/storm.js';
import { LATE_HEALTH_CHECK, plainAgents, stormJob, TASKS_PER_AGENT } from '../storms/workload.js';

const JOIN_INTERVAL_MS = 10;

/**
 * A steady load of `tasksPerSecond`. The cluster sets the pace, and work is always waiting, since an offer that
 * waited for work would say nothing about the scheduler. Tasks run for as long as it takes the agents to join one by
 * one, so from then on agents come free at the rate at which they joined. Only that steady state is measured.
 */
export async function runAtRate(
  scope: Scope,
  size: StormSize,
  tasksPerSecond: number,
  options: RunOptions,
): Promise<Round> {
  const { tasks, agents, seed } = size;
  const slots = agents * TASKS_PER_AGENT;
  const taskRunMs = (slots * 1000) / tasksPerSecond;
  const { master, child, api } = await startRig(scope, { agents: [], seed, taskRunMs }, options.setup);
  const meter = new Meter(child.pid);
  await api.submit(stormJob(tasks, LATE_HEALTH_CHECK));
  const watch = await Watch.start(scope, { master, meter, patienceMs: options.patienceMs + taskRunMs });

  const joinAgents = async (): Promise<void> => {
    const startMs = performance.now();
    let joined = 0;
    while (joined < agents) {
      await scope.sleep(JOIN_INTERVAL_MS);
      const due = Math.min(agents, Math.ceil((agents * (performance.now() - startMs)) / taskRunMs));
      await master.call('addAgents', plainAgents(due - joined));
      joined = due;
    }
  };
  await Promise.all([joinAgents(), watch.until('launched', Math.min(slots, tasks / 2))]);
  const from = watch.books;
  watch.forgetLatencies();
  await watch.until('launched', tasks);
  const to = watch.books;
  const steadyMs = to.lastLaunchMs - from.lastLaunchMs;
  const figures = {
    tasksPerSecond: steadyMs > 0 ? ((to.launched - from.launched) * 1000) / steadyMs : undefined,
    ...watch.latencies(),
  };
  const round = await watch.finish(tasks);
  return { ...round, figures: { ...figures, masterBusyPercent: round.figures.masterBusyPercent } };
}
