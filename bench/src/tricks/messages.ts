// The ids, offers and updates that the tricks are timed on. They have the lengths and the fields of those of real Mesos.
import { Random } from '@paceline/fake-master';
import { v1 } from '@paceline/mesos/codec';
import { TASKS_PER_AGENT } from '../storms/workload.js';

const { Event } = v1.scheduler;
const allocation_info = { role: '*' };
const STATES = [v1.TaskState.TASK_STARTING, v1.TaskState.TASK_RUNNING, v1.TaskState.TASK_FINISHED];

export const MASTER_ID = '3f1c7a52-9d0e-4b8a-8c55-0e6b1d2a9f47';
export const FRAMEWORK_ID = `${MASTER_ID}-0000`;
/** Runs start at the wall clock in microseconds. */
export const FIRST_RUN = 1_800_000_000_000_000;
/** A loop repeats the updates of this many tasks. */
export const TASKS_PER_BLOCK = 200;

export const PORTS = [31_000, 32_000] as const;

export function portsFrom(begin: number, end: number): object {
  return { name: 'ports', type: 'RANGES', ranges: { range: [{ begin, end }] }, allocation_info };
}

/** The whole of one of the storm's agents. */
export function offerOf(agent: number): v1.Offer.$Properties {
  const scalars = Object.entries({ cpus: TASKS_PER_AGENT, mem: 131_072, disk: 327_680 });
  return v1.Offer.fromObject({
    id: { value: `${MASTER_ID}-O${agent}` },
    framework_id: { value: FRAMEWORK_ID },
    agent_id: { value: `${MASTER_ID}-S${agent}` },
    hostname: `agent-${agent}`,
    allocation_info,
    resources: [
      ...scalars.map(([name, value]) => ({ name, type: 'SCALAR', scalar: { value }, allocation_info })),
      portsFrom(...PORTS),
    ],
  });
}

/** Each is an encoded Event. */
export function blockOfUpdates(): Uint8Array[] {
  const random = new Random(1);
  const ids = Array.from({ length: TASKS_PER_BLOCK }, (_, instance) => `storm-${instance}-${FIRST_RUN + instance}`);
  return STATES.flatMap((state) =>
    ids.map((value, instance) => {
      const status = {
        task_id: { value },
        state,
        message: state === v1.TaskState.TASK_FINISHED ? 'Command exited with status 0' : null,
        agent_id: { value: `${MASTER_ID}-S${instance}` },
        timestamp: FIRST_RUN / 1e6 + random.fraction(),
        executor_id: { value },
        source: v1.TaskStatus.Source.SOURCE_EXECUTOR,
        uuid: random.uuidBytes(),
        container_status: {
          network_infos: [{ ip_addresses: [{ ip_address: '10.0.0.1' }] }],
          executor_pid: 20_000 + instance,
          container_id: { value: random.uuid() },
        },
      };
      return Event.encode({ type: Event.Type.UPDATE, update: { status } }).finish();
    }),
  );
}
