import { v1 } from '@paceline/mesos/codec';
import { tags } from '@paceline/mesos/wire';
import type { BuildBatch, BuiltBatch, BuiltLaunch, LaunchRequest, TaskGroup } from './batch-types.js';
import { takeEarlyShares, type Share } from './early-shares.js';
import { invalidTask, TaskBuildError } from './errors.js';
import { TASK_INFOS, writeAccept } from './messages/accept.js';
import { writeTaskShare } from './messages/task-info.js';
import { PooledOffers } from './offers.js';
import { asOneTask, hasSidecars } from './pod.js';
import { takeGroupShares, writeLaunchGroup, type GroupShares } from './task-group.js';
import { SpecCache, type CompiledSpec } from './spec-cache.js';
import { checkSpareIdBytes, isCount, resolveNaming } from './task-id.js';
import type { PortSpec } from './task-spec.js';
import { Writer } from './wire/writer.js';

type Failure = BuiltLaunch['failures'][number];

/** One of the batch's specs, or why none of its tasks can be built. */
type Plan = CompiledSpec | TaskBuildError;

const USUAL_TASK_BYTES = 900;
const USUAL_POD_BYTES = 4096;
const USUAL_CALL_BYTES = 200;
const NO_PORTS: readonly PortSpec[] = [];

const cache = new SpecCache();

/** Builds and encodes an ACCEPT for each launch. What cannot be built is reported in `failures`, never thrown. */
export function buildBatch(batch: BuildBatch): BuiltBatch {
  const naming = resolveNaming(batch.naming);
  const plans = batch.specs.map((entry): Plan => {
    try {
      return cache.compile(entry, naming);
    } catch (error) {
      return asBuildError(error);
    }
  });
  let expectedBytes = 0;
  for (const launch of batch.launches) expectedBytes += USUAL_CALL_BYTES + countTasks(launch) * USUAL_TASK_BYTES;
  const out = new Writer(expectedBytes);
  const frameworkId = v1.FrameworkID.encode({ value: batch.frameworkId }).finish();
  const launches = batch.launches.map((launch) => buildLaunch(out, frameworkId, plans, launch, batch));
  return { bytes: out.finish(), launches };
}

function buildLaunch(
  out: Writer,
  frameworkId: Uint8Array,
  plans: readonly Plan[],
  launch: LaunchRequest,
  batch: BuildBatch,
): BuiltLaunch {
  const start = out.length;
  const taskCount = countTasks(launch);
  const ports: number[] = [];
  const failures: Failure[] = [];
  let offers: PooledOffers;
  try {
    offers = new PooledOffers(launch.offers, launch.agentPorts, batch);
  } catch (error) {
    for (let task = 0; task < taskCount; task++) failures.push(failure(task, error));
    return { start, end: start, ports, failures };
  }

  offers.ports.setRules(batch.namedPorts, launch.rotation);
  // Otherwise an earlier task could be given, as a dynamic port, the one that a later task must have.
  for (const group of launch.groups) offers.ports.setAside(staticPortsOf(plans[group.spec]));
  const earlyShares = takeEarlyShares(offers, plans, launch.groups);

  out.uint32(tags.scheduler.Call.framework_id).bytes(frameworkId);
  writeAccept(out, offers, launch.refuseSeconds, () => {
    const pods: Uint8Array[] = [];
    let task = 0;
    for (const group of launch.groups) {
      const plan = plans[group.spec] ?? invalidTask(`Spec ${group.spec}`, 'is not in the batch');
      const shares = earlyShares?.get(group);
      offers.scalars.lend(group.own);
      for (let index = 0; index < group.instances.length; index++, task++) {
        const taskStart = out.length;
        try {
          for (const port of buildTask(out, pods, offers, plan, group, index, shares?.[index])) ports.push(port);
        } catch (error) {
          out.length = taskStart;
          failures.push(failure(task, error));
        }
      }
      offers.ports.setAside(staticPortsOf(plan), -1);
    }
    return pods;
  });
  if (failures.length === taskCount) out.length = start;
  return { start, end: out.length, ports, nextPort: offers.ports.nextPort, failures };
}

/** Returns the task's host ports. A pod's operation goes into `pods`. If it throws, it has taken nothing. */
function buildTask(
  out: Writer,
  pods: Uint8Array[],
  offers: PooledOffers,
  plan: Plan,
  group: TaskGroup,
  index: number,
  share: Share | undefined,
): number[] {
  if (plan instanceof TaskBuildError) throw plan;
  const { spec, need, maxIdDigits } = plan;
  const { values } = cache;
  const instance = group.instances[index];
  const run = group.firstRun + index;
  if (!isCount(instance) || !isCount(run))
    throw invalidTask('The instance and the run', 'must be whole numbers from 0');
  values.instance.setDecimal(instance);
  values.run.setDecimal(run);
  checkSpareIdBytes(maxIdDigits - values.instance.end - values.run.end);

  if (!share) offers.scalars.check(need);
  const ports = share?.ports ?? offers.ports.choose(asOneTask(spec).ports ?? NO_PORTS, need);
  values.setPorts(ports);
  if (hasSidecars(spec)) {
    values.setAgent(offers);
    const shares = (share?.bytes as GroupShares | undefined) ?? takeGroupShares(offers, spec, need, ports);
    const operation = new Writer(USUAL_POD_BYTES);
    writeLaunchGroup(operation, cache.sourceOf(plan), offers, shares);
    pods.push(operation.finish());
    return ports;
  }
  if (spec.launchEnv) values.setAgent(offers);

  const taskInfo = out.openLong(TASK_INFOS);
  cache.describeTask(out, plan);
  if (share) out.raw(share.bytes as Uint8Array);
  else writeTaskShare(out, offers, need, ports);
  out.closeLong(taskInfo);
  return ports;
}

function countTasks({ groups }: LaunchRequest): number {
  let count = 0;
  for (const { instances } of groups) count += instances.length;
  return count;
}

function staticPortsOf(plan: Plan | undefined): readonly number[] {
  return !plan || plan instanceof TaskBuildError ? [] : plan.need.staticPorts;
}

function failure(task: number, error: unknown): Failure {
  const { code, message } = asBuildError(error);
  return { task, code, message };
}

/** A spec so malformed that checking it throws must not stop the other tasks either. */
function asBuildError(error: unknown): TaskBuildError {
  return error instanceof TaskBuildError ? error : invalidTask('The task spec', `is malformed: ${String(error)}`);
}
