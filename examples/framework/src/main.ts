// Runs COUNT copies of a shell command on Mesos. It replaces a task only when Mesos says that it is not running.
import { userInfo } from 'node:os';
import { Acker } from '@paceline/acker';
import { fateOf, Reconciler, taskStateOf } from '@paceline/core';
import { SchedulerClient, type ReceivedOffer, type SchedulerCall, type StatusUpdate } from '@paceline/mesos';
import { buildBatch, formatTaskId, needOf, TaskBuilder, validateTaskSpec } from '@paceline/taskbuilder';

const [master, count, command] = process.argv.slice(2);
if (!master || !command || !/^[1-9]\d*$/.test(count ?? '')) throw new Error('Usage: main.js MASTER COUNT COMMAND');
const spec = { resources: { cpus: 0.5, mem: 32 }, command };
validateTaskSpec(spec);
const specs = [{ hash: 'job', job: 'job', spec }];
const pending = [...Array(Number(count)).keys()];
const live = new Map<string, { taskId: string; agentId: string; instance: number; state?: string }>();
const isDone = (): boolean => live.size + pending.length === 0;
let runs = 0;

const framework = { name: 'example', user: userInfo().username, roles: ['*'], failoverTimeoutSeconds: 60 };
const client = new SchedulerClient({ master, framework });
const acker = new Acker({ sendBatch: (acks, done) => client.acknowledgeBatch(acks, done) });
const reconciler = new Reconciler();
// The teardown at the end breaks the stream and any call under way, which is no news.
const warn = (error: Error): void => (isDone() ? undefined : console.error(error.message));
const send = (call: SchedulerCall): Promise<void> => client.send(call).catch(warn);
const timer = setInterval(() => {
  // In a flood of updates, a task that seems silent most likely has one waiting in the stream.
  if (acker.backlog === 0) for (const call of reconciler.takeCalls(Date.now())) void send(call);
}, 200);

async function launchOn(offer: ReceivedOffer): Promise<void> {
  const { id, framework_id, agent_id } = offer.message;
  const instances = pending.splice(0, new TaskBuilder([offer]).room().countFits(needOf(spec)));
  if (instances.length === 0) return send({ type: 'decline', offerIds: [id.value], refuseSeconds: 1 });
  const groups = [{ spec: 0, instances, firstRun: runs + 1 }];
  const tasks = instances.map((instance) => {
    const task = { taskId: formatTaskId('job', instance, ++runs), agentId: agent_id.value, instance };
    live.set(task.taskId, task);
    return task;
  });
  const launches = [{ offers: [offer.bytes], agentPorts: [], refuseSeconds: 1, groups }];
  const { bytes } = buildBatch({ frameworkId: framework_id.value, naming: {}, specs, launches });
  await send({ type: 'encoded', bytes });
  // Mesos may drop a launch without a word, so ask about any task that stays silent.
  for (const task of tasks) if (live.has(task.taskId)) reconciler.ask(task, Date.now() + 2000);
}

function handleUpdate(update: StatusUpdate): void {
  reconciler.noteUpdate(update);
  const task = live.get(update.taskId);
  if (!task || !update.state || fateOf(update.state) === 'live') return;
  const state = taskStateOf(update.state);
  if (update.state !== task.state) console.log(`${task.taskId} ${update.state === 'TASK_UNKNOWN' ? 'unknown' : state}`);
  task.state = update.state;
  if (update.state === 'TASK_UNREACHABLE' || update.state === 'TASK_UNKNOWN') {
    // It may still be running, and Mesos promises no further update, so keep asking.
    reconciler.ask(task, Date.now() + 2000);
    return;
  }
  live.delete(task.taskId);
  // A task whose agent was removed may have outlived it, so it counts as failed.
  if (state === 'lost' && fateOf(update.state) === 'ended') pending.push(task.instance);
  else if (state !== 'succeeded') process.exitCode = 1;
  if (isDone()) void finish();
}

async function finish(): Promise<void> {
  clearInterval(timer);
  await acker.close(5000);
  await send({ type: 'teardown' });
  await client.close();
}

client.subscribe(undefined, {
  onEvent(event) {
    if (event.type === 'subscribed') reconciler.startRound(live.values(), Date.now());
    if (event.type === 'offers') for (const offer of event.offers) void launchOn(offer);
    if (event.type === 'error' && !isDone()) throw new Error(event.message);
  },
  onUpdates(updates) {
    acker.acknowledgeBatch(updates); // A framework with a store would write the updates first.
    for (const update of updates) handleUpdate(update);
  },
  onDisconnected: warn,
  onAttemptFailed: warn,
});
