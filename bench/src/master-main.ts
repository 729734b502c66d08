// The program that holds the fake master. It obeys the benchmark that started it, and ends with it.
import { startFakeMaster, type Behaviour, type FakeMaster, type SimulatedTask } from '@paceline/fake-master';
import { endTasks } from './harness/live-tasks.js';
import type { Books, MasterAnswer, MasterCommands, MasterPlan, MasterRequest } from './harness/master-protocol.js';
import { SizeTally } from './harness/master-size-tally.js';

const RESCIND_INTERVAL_MS = 10;
/** The master's own clock. */
const nowMs = (): number => performance.timeOrigin + performance.now();

let master: FakeMaster;
let acceptLatenciesMs: number[] = [];
let subscriptionsBeforeFailover = 0;
let sizes: SizeTally | undefined;
const liveIds = new Set<string>();

async function start(plan: MasterPlan): Promise<string> {
  const { agents, seed, taskRunMs = 0, rescindedShare, comparesWork, tracksTasks } = plan;
  const behaviour = { durationMs: taskRunMs };
  if (comparesWork) sizes = new SizeTally();
  const noteLaunch = ({ taskId, info }: SimulatedTask): Behaviour => {
    if (tracksTasks) liveIds.add(taskId);
    sizes?.add(info);
    return behaviour;
  };
  master = await startFakeMaster({
    agents,
    seed,
    behaviour: taskRunMs === 0 && !comparesWork && !tracksTasks ? undefined : noteLaunch,
    onTaskEnd: tracksTasks ? ({ taskId }) => liveIds.delete(taskId) : undefined,
    onAccept: (latencyMs) => acceptLatenciesMs.push(latencyMs),
  });
  master.faults.holdOffers();
  if (rescindedShare !== undefined) setInterval(() => rescindUpTo(rescindedShare), RESCIND_INTERVAL_MS);
  return master.url;
}

/** The oldest offers go first, since those are the likeliest to be in the middle of a launch. */
function rescindUpTo(share: number): void {
  const { offers, rescinds } = master.ledger.read();
  const count = Math.floor(offers * share) - rescinds;
  if (count > 0) master.faults.rescindOffers({ count });
}

function readBooks(): Books {
  const ledger = master.ledger.read();
  const books = {
    nowMs: nowMs(),
    busyMs: performance.eventLoopUtilization().active,
    launched: ledger.launches,
    lastLaunchMs: ledger.lastLaunchAtMs ?? NaN,
    updatesSent: ledger.updatesSent,
    acks: ledger.acknowledgements,
    lastAckMs: ledger.lastAckAtMs ?? NaN,
    running: Math.max(0, ledger.tasksByState.TASK_RUNNING - ledger.unacknowledgedUpdates),
    finished: ledger.acknowledgedByState.TASK_FINISHED,
    doubles: ledger.doubledInstances,
    overcommits: ledger.overcommits,
    invalid: ledger.invalidTasks - ledger.overcommits,
    rescinds: ledger.rescinds,
    taskSizes: sizes?.read(),
    acceptLatenciesMs,
  };
  acceptLatenciesMs = [];
  return books;
}

const commands: MasterCommands = {
  start,
  readBooks,
  openOffers() {
    master.faults.releaseOffers();
    return nowMs();
  },
  isSubscribed: () => master.ledger.read().calls.SUBSCRIBE > subscriptionsBeforeFailover,
  countLaunches: () => master.ledger.read().launches,
  async addAgents(agents) {
    for (const agent of agents) await master.addAgent(agent);
  },
  dropStream: () => master.faults.dropStream(),
  endTasksFrom: (firstInstance) => void endTasks(master, liveIds, firstInstance),
  failOver() {
    const { calls, launches } = master.ledger.read();
    subscriptionsBeforeFailover = calls.SUBSCRIBE;
    master.faults.failover();
    return launches;
  },
};

async function answer({ id, command, args }: MasterRequest): Promise<void> {
  const value: unknown = await (commands[command] as (...given: readonly unknown[]) => unknown)(...args);
  process.send?.({ id, value } satisfies MasterAnswer);
}

process.on('message', (request: MasterRequest) => void answer(request));
process.on('disconnect', () => process.exit());
