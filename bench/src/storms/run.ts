import { faultsInScheduler } from '../harness/audit.js';
import { fileMiB } from '../harness/disk-usage.js';
import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { Watch } from '../harness/watch.js';
import type { Round } from '../report/result.js';
import type { Storm } from './storm.js';

/** One round of a storm through the real scheduler. Its CPU time includes taking the jobs in. */
export async function runStorm(scope: Scope, storm: Storm, { setup, patienceMs }: RunOptions): Promise<Round> {
  const serveArg = [...(storm.serveArgs ?? []), ...(setup.serveArg ?? [])];
  const { master, child, api, prepared } = await startRig(scope, storm.cluster, { ...setup, serveArg });
  const meter = new Meter(child.pid);
  const postgresMeter = prepared.postgresPid === undefined ? undefined : new Meter(prepared.postgresPid);
  const submittedMs = performance.now();
  if (storm.pools) await api.call('setPools', { body: storm.pools });
  await api.submitAll(storm.jobs);
  const submitSeconds = storm.jobs.length > 1 ? (performance.now() - submittedMs) / 1000 : undefined;

  const watch = await Watch.start(scope, { master, meter, patienceMs });
  const [round, more] = await Promise.all([
    watch.finish(storm.tasks),
    storm.alongside?.({ scope, master, api, watch, storm }),
  ]);
  if (round.faults.length > 0) return round;

  const postgresUsPerTask = postgresMeter?.figures(storm.tasks).cpuUsPerTask;
  const faults = await faultsInScheduler(api, storm.tasks);
  // Only then is a trace complete.
  await child.stop('SIGTERM');
  const traceMiB = prepared.recordPath === undefined ? undefined : fileMiB(prepared.recordPath);
  return { ...round, figures: { ...round.figures, ...more, submitSeconds, postgresUsPerTask, traceMiB }, faults };
}
