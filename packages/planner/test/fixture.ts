// A planner's owners, loaded from a few records, with no master and no clock.
import { validateJob } from '@paceline/jobspec';
import { v1 } from '@paceline/mesos/codec';
import { reviewChangedAgents } from '../src/events/agents.js';
import { Owners } from '../src/events/owners.js';
import { Runs } from '../src/records/runs.js';
import { DEFAULT_PLANNER_SETTINGS } from '../src/records/settings.js';
import { runSlices } from '../src/records/slices.js';
import { PendingStep } from '../src/records/step.js';
import { RECORD_KINDS, type JobRecord, type TaskRecord, type TaskStatus } from '../src/records/stored.js';
import { Timers } from '../src/records/timers.js';
import { load } from '../src/recovery/load.js';
import { launchedStatus, originOf, Task } from '../src/tasks/task.js';

const NO_RECORDS = Object.fromEntries(
  Object.values(RECORD_KINDS).map(({ loadedAs, key }) => [loadedAs, key.length > 0 ? [] : undefined]),
);

export const NOW_MS = 10_000_000;
export const FIRST_RUN = 100;

export const RUNNING = { state: 'running', mesosState: 'TASK_RUNNING', reached: 'running', sinceMs: 0 } as const;
export const UNREACHABLE = { ...RUNNING, state: 'unreachable', mesosState: 'TASK_UNREACHABLE' } as const;

export interface AgentPlan {
  cpus?: number;
  gpus?: number;
  rack?: string;
  region?: string;
  reservedFor?: string;
  isActive?: boolean;
  isDraining?: boolean;
}

export type TaskPlan = Partial<Omit<TaskRecord, 'status'>> & { status?: Partial<TaskStatus>; on?: number };

export interface Setting {
  job?: object;
  record?: Partial<JobRecord>;
  agents?: AgentPlan[];
  loaded?: TaskRecord[];
}

function listingOf(
  { cpus = 8, gpus = 0, rack = 'a', region = 'home', reservedFor, isActive = true }: AgentPlan,
  at: number,
) {
  const reservations = reservedFor ? [{ type: v1.Resource.ReservationInfo.Type.STATIC, role: reservedFor }] : [];
  const scalar = ([name, value]) => ({ name, type: v1.Value.Type.SCALAR, scalar: { value }, reservations });
  const agent_info = {
    id: { value: `agent-${at}` },
    hostname: `host-${at}`,
    attributes: [{ name: 'rack', type: v1.Value.Type.TEXT, text: { value: rack } }],
    domain: { fault_domain: { region: { name: region }, zone: { name: 'one' } } },
  };
  const total_resources = Object.entries({ cpus, mem: 4096, ...(gpus > 0 && { gpus }) }).map(scalar);
  return { agent_info, active: isActive, version: '', total_resources };
}

/** The job `web` is at version 2, and version 1 ran another command. */
export function setUp({ job: fields = {}, record = {}, agents: plans = [{}], loaded = [] }: Setting = {}) {
  const specOf = (command: string) =>
    validateJob({ name: 'web', kind: 'service', instances: 4, resources: { cpus: 1, mem: 64 }, command, ...fields });
  const times = { createdAtMs: 0, updatedAtMs: 0 };
  const base = {
    id: 1,
    name: 'web',
    version: 2,
    execution: 1,
    executionFirstRun: 2,
    requestKeys: [],
    results: {},
    ...times,
  };
  const stored = {
    ...NO_RECORDS,
    jobs: [{ ...base, goal: 'run', instanceNumbers: [[0, 3]], ...record } satisfies JobRecord],
    versions: ['old', 'new'].map(
      (command, at) =>
        ({
          jobId: 1,
          version: at + 1,
          spec: specOf(command),
          generation: 0,
          cause: 'update',
          actor: '',
          createdAtMs: 0,
        }) as const,
    ),
    tasks: loaded,
  };
  const runs = new Runs({ lastRun: 0 }, NOW_MS);
  const context = {
    nowMs: NOW_MS,
    settings: DEFAULT_PLANNER_SETTINGS,
    step: new PendingStep(),
    timers: new Timers(),
    runs,
  };
  const owners = new Owners(context, stored);
  runSlices(load(owners, stored), Infinity);
  const { cluster, jobs, tasks } = owners;
  cluster.setMasterRegion('home');
  runSlices(
    cluster.syncAgents({ agents: plans.map(listingOf) }, false, (agent) => tasks.on(agent).used),
    Infinity,
  );
  plans.forEach(({ isDraining }, at) => cluster.setHostMode(`host-${at}`, isDraining ? 'draining' : 'up'));
  reviewChangedAgents(owners);
  const job = jobs.byId.get(1)!;
  const agents = [...cluster.agents.values()];

  let run = FIRST_RUN;
  function addTask({ on = 0, status = RUNNING, ...changes }: TaskPlan = {}) {
    const place = { agentId: `agent-${on}`, hostname: `host-${on}`, ports: [], launchedAtMs: 0 };
    const launch = { run: run++, jobId: 1, job: 'web', instance: 0, version: 2, execution: 1, ...place, ...changes };
    const version = job.versions.get(launch.version)!;
    const assignment = { job, version, template: version.templateFor(launch.instance) };
    const task = new Task(
      originOf(launch, agents[on]!),
      launch.run,
      launch.instance,
      { ...launchedStatus(0), ...status },
      assignment,
    );
    tasks.add(task);
    return task;
  }
  return { owners, context, job, agents, addTask };
}
