// Waits that follow a failure. Each returns the time at which it ended, by `performance.now()`.
import type { ApiClient } from '../harness/api-client.js';
import type { MasterProcess } from '../harness/master-process.js';
import type { Scope } from '../harness/scope.js';

const RECOVERY_TIMEOUT_MS = 120_000;

export async function nextLaunchMs(scope: Scope, master: MasterProcess, launched: number): Promise<number> {
  await scope.until(
    'the next launch',
    async () => (await master.call('countLaunches')) > launched,
    RECOVERY_TIMEOUT_MS,
  );
  return performance.now();
}

export async function untilReconciled(scope: Scope, master: MasterProcess, api: ApiClient): Promise<number> {
  const isReconciled = async (): Promise<boolean> => {
    if (!(await master.call('isSubscribed')) || !(await api.isReady())) return false;
    return (await api.call('getRecovery')).unreconciled === 0;
  };
  await scope.until('every task to be reconciled', isReconciled, RECOVERY_TIMEOUT_MS);
  return performance.now();
}
