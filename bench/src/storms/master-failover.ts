import type { Figures } from '../report/result.js';
import { nextLaunchMs, untilReconciled } from './recovery.js';
import type { StormContext } from './storm.js';

export async function failMasterOver({ scope, master, api, watch, storm }: StormContext): Promise<Figures> {
  while (watch.books.launched < storm.tasks / 2 && !watch.isOver) await scope.sleep(10);
  const launched = await master.call('failOver');
  const failedMs = performance.now();
  const secondsSince = (endMs: number): number => (endMs - failedMs) / 1000;
  const [launchMs, reconciledMs] = await Promise.all([
    // A small storm may have launched everything by now.
    launched < storm.tasks ? nextLaunchMs(scope, master, launched) : undefined,
    untilReconciled(scope, master, api),
  ]);
  return {
    takeoverSeconds: launchMs === undefined ? undefined : secondsSince(launchMs),
    reconcileSeconds: secondsSince(reconciledMs),
  };
}
