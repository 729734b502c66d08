import { startFakeMaster } from '@paceline/fake-master';
import { Findings, type TraceEvent } from '@paceline/trace';
import { startScheduler } from '../harness/scheduler-process.js';
import type { Scope } from '../harness/scope.js';
import { prepare, type Setup } from '../harness/setup.js';
import type { Round } from '../report/result.js';
import { percentile } from '../report/stats.js';
import { untilEndsAreAcknowledged } from './acknowledged.js';
import { explainShortfalls, faultsInReplay } from './audit.js';
import { Cluster } from './cluster.js';
import { noCounts, type Counts } from './counts.js';
import { Gauge } from './gauge.js';
import type { ReplayPlan } from './plan.js';
import { playTrace } from './player.js';
import { Requests } from './requests.js';
import { Stage } from './stage.js';
import { Workload } from './workload.js';

/** No operator is there to confirm that the tasks of many lost agents may be replaced. */
const SERVE_ARGS = ['--confirm-above-tasks', '1000000000'];

export interface ReplayResult {
  readonly round: Round;
  readonly actual: Counts;
  readonly recorded: Counts;
  /** The part of `actual` less `recorded` that comes from jobs which had no cause to differ. */
  readonly unexplained: Counts;
  readonly offers: number;
  readonly rescinds: number;
  readonly lateMs: number;
  readonly shortfalls: readonly string[];
}

/** One round. The master runs in this process, since it asks the trace about every task. */
export async function runReplay(scope: Scope, plan: ReplayPlan, setup: Setup): Promise<ReplayResult> {
  const stage = new Stage(plan.speed);
  const latenciesMs: number[] = [];
  const master = await startFakeMaster({
    agents: 0,
    behaviour: ({ taskId }) => stage.noteLaunch(taskId),
    onTaskEnd: ({ taskId, state }) => stage.noteEnd(taskId, state),
    onAccept: (latencyMs) => latenciesMs.push(latencyMs),
  });
  scope.defer(() => master.close());
  const cluster = new Cluster(master, plan.survey.agents, plan.clusterScale);
  const events = eventsOf(plan);
  scope.defer(() => events.return(undefined));
  let next = await events.next();
  for (; next.value && !('job' in next.value); next = await events.next()) await cluster.apply(next.value);

  const serveArg = [...SERVE_ARGS, ...(setup.serveArg ?? [])];
  const { child, api } = await startScheduler(scope, await prepare(scope, { ...setup, serveArg }, master.url));
  const gauge = new Gauge(child.pid);
  const requests = new Requests(scope, gauge);
  const workload = new Workload(requests, api, stage, plan, () => untilEndsAreAcknowledged(scope, master));
  stage.onChange = (job) => {
    gauge.noteChange();
    requests.noteChange(job);
  };
  const onTick = (): void => gauge.sample(stage.actual.launched, () => percentile(latenciesMs.splice(0), 0.99));
  const lateMs = await playTrace(scope, plan, { cluster, workload, stage, gauge, onTick }, next.value, events);

  const { offers, rescinds, offerToAcceptMs } = master.ledger.read();
  const figures = {
    ...gauge.figures(stage.actual.launched),
    ...(offerToAcceptMs.count > 0 && { acceptP50Ms: offerToAcceptMs.p50, acceptP99Ms: offerToAcceptMs.p99 }),
  };
  return {
    round: { figures, timeline: gauge.timeline, faults: await faultsInReplay(scope, master, api, stage) },
    actual: stage.actual,
    recorded: workload.recorded,
    unexplained: unexplainedIn(stage),
    offers,
    rescinds,
    lateMs: Math.max(lateMs, requests.lateMs),
    shortfalls: await explainShortfalls(api, stage),
  };
}

function unexplainedIn({ jobs }: Stage): Counts {
  const differences = noCounts();
  for (const { mustMatchTrace, actual, recorded } of jobs.values()) {
    if (!mustMatchTrace) continue;
    for (const what of Object.keys(differences) as (keyof Counts)[]) differences[what] += actual[what] - recorded[what];
  }
  return differences;
}

/** It stops where the survey did, even if the file is still growing. */
async function* eventsOf({ trace, survey }: ReplayPlan): AsyncGenerator<TraceEvent, undefined> {
  let left = survey.events;
  for await (const event of trace.events(new Findings())) {
    yield event;
    if (--left === 0) return;
  }
}
