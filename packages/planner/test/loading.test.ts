import { expect, test } from 'vitest';
import { runSlices } from '../src/records/slices.js';
import type { TaskRecord, TaskStatus } from '../src/records/stored.js';
import { launchedStatus } from '../src/tasks/task.js';
import { reconcileDirty, reconcileInstance } from '../src/workloads/instances.js';
import { setUp } from './fixture.js';

const RUNNING = { state: 'running', mesosState: 'TASK_RUNNING', reached: 'running' } as const;
const UNREACHABLE = { state: 'unreachable', mesosState: 'TASK_UNREACHABLE', reached: 'running' } as const;
const STATUSES: Partial<TaskStatus>[] = [
  {},
  RUNNING,
  { ...RUNNING, health: 'healthy' },
  { ...RUNNING, health: 'unhealthy' },
  { ...RUNNING, stop: { cause: 'surplus', killAtMs: 0 } },
  UNREACHABLE,
  { ...UNREACHABLE, givenUp: true },
];

function taskAt(run: number, instance: number, on: number, status?: Partial<TaskStatus>, version = 2): TaskRecord {
  const place = { agentId: `agent-${on}`, hostname: `host-${on}`, ports: [], launchedAtMs: 0 };
  const launch = { run, jobId: 1, job: 'web', instance, version, execution: 1, ...place };
  return { ...launch, status: { ...launchedStatus(0), ...status } };
}

test('a task that stands alone after loading is counted and filed as its instance would be', () => {
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
  let aloneCount = 0;
  for (let round = 0; round < 200; round++) {
    const loaded = Array.from({ length: 5 }, (_, at) =>
      taskAt(1 + at, below(5), below(2), STATUSES[below(STATUSES.length)], below(4) === 0 ? 1 : 2),
    );
    const { owners, job } = setUp({
      job: { kind: below(2) === 0 ? 'batch' : 'service' },
      record: { goal: below(8) === 0 ? 'stop' : 'run' },
      agents: [{}, {}],
      loaded,
    });
    reconcileDirty(owners);
    const { instances } = owners.tasks.of(job);
    const look = () =>
      structuredClone({
        counts: instances.counts,
        tasks: [...instances.tasks()].map(({ run, countedAs, status }) => ({ run, countedAs, status })),
        pending: owners.placement.work.groupsOf(job).flatMap(({ pending }) => [...pending]),
        sets: Object.values(owners.replacements.of(job)).map((set) => set?.toRanges?.()),
      });
    const before = look();
    aloneCount += [...instances.tasks()].filter((task) => instances.isAlone(task)).length;
    for (const instance of instances.values()) reconcileInstance(owners, instance);
    expect(look(), `round ${round}`).toEqual(before);
  }
  expect(aloneCount).toBeGreaterThan(50);
});

test('only a list of agents from this term shows that the agent of an unreachable task was replaced', () => {
  const { owners } = setUp({ agents: [], loaded: [taskAt(2, 0, 0, UNREACHABLE)] });
  const { controls, cluster, tasks, reconciliation } = owners;
  controls.noteSubscribed('framework', 1);
  function endsAfterListing(id: string, isOld: boolean) {
    const agents = [{ agent_info: { id: { value: id }, hostname: 'host-0' }, active: true, version: '' }];
    const sync = cluster.syncAgents({ agents }, isOld, (agent) => tasks.on(agent).used);
    runSlices(sync, Infinity);
    return reconciliation.reviewDoubts().map(({ taskId }) => taskId);
  }
  expect(endsAfterListing('agent-0', false)).toEqual([]);
  expect(endsAfterListing('another', true)).toEqual([]);
  expect(endsAfterListing('another', false)).toEqual(['web-0-2']);
});
