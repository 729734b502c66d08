// Building and encoding the storm's task, from the offer that the Go peer uses.
import { taskSpecOf, validateJob } from '@paceline/jobspec';
import { v1 } from '@paceline/mesos/codec';
import { buildBatch, type LaunchRequest } from '@paceline/taskbuilder';
import { stormJob, TASKS_PER_AGENT } from '../storms/workload.js';
import { FIRST_RUN, FRAMEWORK_ID, offerOf, PORTS, portsFrom } from './messages.js';

const { Call } = v1.scheduler;
/** As many as the planner gives a worker at once. */
const TASKS_PER_BATCH = 512;
const OFFER = v1.Offer.encode(offerOf(1)).finish();
const visibility = v1.DiscoveryInfo.Visibility.EXTERNAL;

const job = validateJob(stormJob(1));
const specs = [{ hash: job.name, job: job.name, spec: taskSpecOf(job) }];

/** Gives the encoded ACCEPT of each launch. */
export type Build = (launches: readonly LaunchRequest[]) => Uint8Array[];

/** Returns how many bytes were built. */
export function buildTasks(tasks: number, build: Build): number {
  let bytes = 0;
  for (let next = 0; next < tasks;) {
    const launches = [];
    for (const end = Math.min(tasks, next + TASKS_PER_BATCH); next < end; next += TASKS_PER_AGENT) {
      launches.push(launchOf(next, Math.min(tasks, next + TASKS_PER_AGENT)));
    }
    for (const { length } of build(launches)) bytes += length;
  }
  return bytes;
}

export function launchOf(first: number, end: number): LaunchRequest {
  const instances = [];
  for (let instance = first; instance < end; instance++) instances.push(instance);
  const groups = [{ spec: 0, instances, firstRun: FIRST_RUN + first }];
  return { offers: [OFFER], agentPorts: [PORTS], refuseSeconds: 0, groups };
}

export const buildFromTemplates: Build = (launches) => {
  const built = buildBatch({ frameworkId: FRAMEWORK_ID, naming: {}, specs, launches });
  return built.launches.map(({ start, end, failures: [failure] }) => {
    if (failure) throw new Error(failure.message);
    return built.bytes.subarray(start, end);
  });
};

/** The plain way shares what all tasks have in common, and checks nothing, so that encoding is all that it pays for. */
export function protobufjsBuilder(): Build {
  const [sampleAccept = new Uint8Array()] = buildFromTemplates([launchOf(0, 1)]);
  const sample = Call.decode(sampleAccept).accept?.operations?.[0]?.launch?.task_infos?.[0] as v1.TaskInfo;
  const resourcesByPort = Array.from({ length: TASKS_PER_AGENT }, (_, at) => [
    ...sample.resources.filter(({ name }) => name !== 'ports'),
    v1.Resource.fromObject(portsFrom(PORTS[0] + at, PORTS[0] + at)),
  ]);
  const { name } = job;

  const taskOf = (instance: number, run: number, port: number): v1.TaskInfo.$Properties => ({
    name,
    task_id: { value: `${name}-${instance}-${run}` },
    agent_id: sample.agent_id,
    resources: resourcesByPort[port - PORTS[0]] ?? [],
    command: {
      shell: true,
      value: sample.command?.value ?? null,
      environment: {
        variables: [
          { name: 'PELOTON_JOB_ID', value: name },
          { name: 'PELOTON_INSTANCE_ID', value: String(instance) },
          { name: 'PELOTON_TASK_ID', value: `${name}-${instance}` },
          { name: 'PORT', value: String(port) },
        ],
      },
    },
    labels: {
      labels: [
        { key: 'peloton.job_id', value: name },
        { key: 'peloton.instance_id', value: String(instance) },
        { key: 'peloton.task_id', value: `${name}-${instance}` },
      ],
    },
    discovery: { visibility, name, ports: { ports: [{ number: port, name: 'http', visibility }] } },
    health_check: { type: v1.HealthCheck.Type.HTTP, http: { port, path: '/health' } },
    kill_policy: sample.kill_policy ?? null,
  });

  return (launches) =>
    launches.map(({ offers, groups, refuseSeconds }) => {
      const offer_ids = offers.map((offer) => v1.Offer.decode(offer).id);
      const task_infos = groups.flatMap(({ instances, firstRun }) =>
        instances.map((instance, at) => taskOf(instance, firstRun + at, PORTS[0] + at)),
      );
      const operations = [{ type: v1.Offer.Operation.Type.LAUNCH, launch: { task_infos } }];
      const accept = { offer_ids, operations, filters: { refuse_seconds: refuseSeconds } };
      return Call.encode({ framework_id: { value: FRAMEWORK_ID }, type: Call.Type.ACCEPT, accept }).finish();
    });
}
