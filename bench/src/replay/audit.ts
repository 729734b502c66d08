// What is wrong with a replay once it has come to rest.
import type { FakeMaster } from '@paceline/fake-master';
import { formatNumber } from '@paceline/text/numbers';
import type { ApiClient } from '../harness/api-client.js';
import { faultsInLaunches, sentencesOf } from '../harness/audit.js';
import type { Scope } from '../harness/scope.js';
import { PATIENCE_MS } from './requests.js';
import type { Stage } from './stage.js';

const EXPLAINED_JOBS = 3;
const POLL_MS = 50;

export async function faultsInReplay(
  scope: Scope,
  master: FakeMaster,
  api: ApiClient,
  stage: Stage,
): Promise<string[]> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  for (;;) {
    const { liveTasks } = await api.call('getStatus');
    const ledger = master.ledger.read();
    const unsettled = sentencesOf([
      [ledger.unacknowledgedUpdates, 'Updates never acknowledged'],
      [Math.abs(liveTasks - stage.liveTasks), 'Tasks that are live to only one of the scheduler and the master'],
    ]);
    if (unsettled.length === 0 || performance.now() > deadlineMs) {
      const doubles = [...stage.jobs.values()].reduce((sum, job) => sum + job.doubles, 0);
      const { overcommits, invalidTasks } = ledger;
      const broken = faultsInLaunches({
        doubles,
        strays: stage.strays,
        overcommits,
        invalid: invalidTasks - overcommits,
      });
      return [...unsettled, ...broken];
    }
    await scope.sleep(POLL_MS);
  }
}

/** The scheduler's own words on the first few jobs that got fewer tasks than in the trace. */
export async function explainShortfalls(api: ApiClient, stage: Stage): Promise<string[]> {
  const short = [...stage.jobs.values()].filter(({ actual, recorded }) => actual.launched < recorded.launched);
  const notes =
    short.length > EXPLAINED_JOBS ? [`${formatNumber(short.length)} jobs got fewer tasks, among them:`] : [];
  for (const { name, shape, actual, recorded } of short.slice(0, EXPLAINED_JOBS)) {
    const why = await api.call('explainJob', { name }).catch(() => ({ reasons: ['It has been deleted.'] }));
    const got = `${formatNumber(actual.launched)} of ${formatNumber(recorded.launched)} tasks`;
    notes.push(`Job ${shape.name} got ${got}. ${why.reasons.join(' ')}`);
  }
  return notes;
}
