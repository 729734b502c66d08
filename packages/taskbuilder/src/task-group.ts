// Takes a pod's resources, and writes its LAUNCH_GROUP.
import { v1 } from '@paceline/mesos/codec';
import { FieldReader, tags } from '@paceline/mesos/wire';
import { needOf, type Need } from './fit.js';
import { networkOf } from './messages/container.js';
import { writeTaskDescription, writeTaskShare } from './messages/task-info.js';
import type { PooledOffers } from './offers.js';
import { asOneTask, executorResourcesOf, membersOf, portsSeenBy } from './pod.js';
import type { TaskSpec } from './task-spec.js';
import type { TaskSource } from './task-values.js';
import { Writer } from './wire/writer.js';

const { Operation } = tags.Offer;
const USUAL_SHARE_BYTES = 256;
const USUAL_EXECUTOR_BYTES = 512;

/** The encoded resources of a pod's executor, and of each member with its agent. */
export interface GroupShares {
  readonly executor: Uint8Array;
  readonly members: readonly Uint8Array[];
}

/** `need` and `ports` are the whole pod's, and are known to fit. */
export function takeGroupShares(
  offers: PooledOffers,
  spec: TaskSpec,
  need: Need,
  ports: readonly number[],
): GroupShares {
  const partOf = (resources: TaskSpec['resources']): Need => {
    const { scalarsMilli, revocableCpusMilli } = needOf({ resources, revocable: spec.revocable });
    return { ...need, scalarsMilli, revocableCpusMilli };
  };
  const portsLeft = [...ports];
  const members = membersOf(spec).map((member) => {
    const out = new Writer(USUAL_SHARE_BYTES);
    writeTaskShare(out, offers, partOf(member.resources), portsLeft.splice(0, member.ports?.length ?? 0));
    return out.finish();
  });

  // The pool writes a task's resources, and an executor has its own under another tag.
  const taken = new Writer(USUAL_SHARE_BYTES);
  offers.scalars.take(partOf(executorResourcesOf(spec)), taken);
  const executor = new Writer(USUAL_SHARE_BYTES);
  for (const resources = new FieldReader(taken.finish()); resources.next();)
    executor.span(tags.ExecutorInfo.resources, resources.span());
  return { executor: executor.finish(), members };
}

/** The fields of an Operation. `pod` is the main task with its sidecars, and its `values` have all members' ports. */
export function writeLaunchGroup(out: Writer, pod: TaskSource, offers: PooledOffers, shares: GroupShares): void {
  const { ports = [] } = asOneTask(pod.spec);
  const { sidecars = [], sharedDirs = [] } = pod.spec;
  const executor = executorOf({ ...pod, spec: { ...pod.spec, ports } }, offers, shares);
  const hasOwnCgroups = [pod.spec, ...sidecars].some(
    ({ resourceLimits }) => resourceLimits?.cpus ?? resourceLimits?.mem,
  );
  out.uint32(Operation.type).uint32(v1.Offer.Operation.Type.LAUNCH_GROUP);
  const launch = out.openLong(Operation.launch_group);
  out.uint32(Operation.LaunchGroup.executor).bytes(executor);
  const group = out.openLong(Operation.LaunchGroup.task_group);
  membersOf(pod.spec).forEach((spec, number) => {
    const taskInfo = out.openLong(tags.TaskGroupInfo.tasks);
    writeTaskDescription(out, {
      ...pod,
      spec: { ...spec, ports: portsSeenBy(spec, ports) },
      taskId: number === 0 ? pod.taskId : [...pod.taskId, `.${number}`],
      member: {
        sidecar: sidecars[number - 1]?.name,
        ownPorts: spec.ports ?? [],
        // The executor itself maps a persistent volume into the main task.
        sharedDirs: number === 0 ? sharedDirs.filter((path) => !offers.scalars.lendsVolumeAt(path)) : sharedDirs,
        hasOwnCgroups,
      },
    });
    out.uint32(tags.TaskInfo.executor).bytes(executor);
    out.raw(shares.members[number] as Uint8Array);
    out.closeLong(taskInfo);
  });
  out.closeLong(group);
  out.closeLong(launch);
}

function executorOf(pod: TaskSource, offers: PooledOffers, shares: GroupShares): Uint8Array {
  const out = new Writer(USUAL_EXECUTOR_BYTES);
  const networks = networkOf(pod);
  out.encode(v1.ExecutorInfo, {
    type: v1.ExecutorInfo.Type.DEFAULT,
    executor_id: { value: pod.taskId },
    container: networks && { type: v1.ContainerInfo.Type.MESOS, network_infos: networks },
  });
  out.span(tags.ExecutorInfo.framework_id, offers.frameworkId);
  out.raw(shares.executor);
  return out.finish();
}
