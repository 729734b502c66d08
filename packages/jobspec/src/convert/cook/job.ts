// One Cook job, as it is submitted or as `GET /jobs` lists it.
import { mapsPorts, type ContainerSpec } from '@paceline/taskbuilder';
import type { JobPort, JobSpec } from '../../job-spec.js';
import { MAX_NAME_LENGTH, MAX_PORTS, MAX_PRIORITY } from '../../limits.js';
import { isMap, unlessEmpty } from '../../plain-data.js';
import { durationMs, formatDuration } from '../../units.js';
import {
  asDouble,
  cappedRetries,
  convertHostVolume,
  convertTriples,
  reportUnsetVariables,
  requiredNumber,
  withVariables,
} from '../batch.js';
import { convertParameters, defaultMem, jobNameOf, keepImageUser, MIN_CPUS, type Draft } from '../common.js';
import { Fields, type Finding } from '../fields.js';

const STATUS_KEYS = ['state', 'instances', 'frameworkId', 'retriesRemaining', 'submitTime', 'submitPool'];
const UUID_START_LENGTH = 8;
const DEFAULT_PRIORITY = 50;
/** For a job without a limit, Cook lists the largest number that it has. */
const ENDLESS_MS = durationMs('3650d');

/** `groups` has the findings of the groups that the job's request declares, by their UUIDs. */
export function convertJob(value: unknown, groups: ReadonlyMap<string, readonly Finding[]>): Draft {
  const fields = new Fields(value ?? 'nothing');
  const [given = 'cookjob', uuid] = [fields.text('name'), fields.text('uuid')];
  const stem = jobNameOf(given).slice(0, MAX_NAME_LENGTH - UUID_START_LENGTH - 1) || 'cookjob';
  const group = groupOf(fields);
  if (group !== undefined && !groups.has(group))
    fields.note([], "is in a group that the file does not describe, so the group's placement is not kept");
  reportLeftOut(fields);
  const job = convertKeys(fields, jobNameOf(`${stem} ${uuid?.slice(0, UUID_START_LENGTH) ?? ''}`), {
    ...(uuid && { COOK_JOB_UUID: uuid }),
    ...(group && { COOK_JOB_GROUP_UUID: group }),
  });
  const findings = [...(groups.get(group ?? '') ?? []), ...fields.finish()];
  return { source: uuid ? `${given} (${uuid})` : given, job, findings };
}

/** A request has `group`. An answer has `groups`, as UUIDs or as maps. */
function groupOf(job: Fields): string | undefined {
  const [listed] = job.list('groups');
  const uuid = isMap(listed) ? listed.uuid : listed;
  return job.text('group') ?? (typeof uuid === 'string' ? uuid : undefined);
}

function reportLeftOut(job: Fields): void {
  job.skip(...STATUS_KEYS, 'executor');
  const status = job.text('status');
  if (status === 'completed' || status === 'running')
    job.note('status', `is ${status} in Cook, and the converted job runs from the start`);
  job.leaveOut('pool', "Cook's pool is a set of agents. Choose them with constraints");
  job.leaveOut('expectedRuntime', 'placement does not use it');
  for (const key of ['progressOutputFile', 'progressRegexString']) job.leaveOut(key, 'tasks report no progress');
  job.refuse('checkpoint', 'tasks are not checkpointed');
}

function convertKeys(job: Fields, name: string, ids: Readonly<Record<string, string>>): JobSpec {
  const [cpus, mem] = [
    Math.max(MIN_CPUS, requiredNumber(job, 'cpus')),
    requiredNumber(job, 'mem') || defaultMem(job, 'mem'),
  ];
  const [gpus, disk] = [job.number('gpus'), convertDisk(job.map('disk'))];
  const [command, user, runtimeMs] = [job.text('command'), job.text('user'), job.number('maxRuntime')];
  if (command === undefined) job.invalid('command', 'is missing');
  reportUnsetVariables(['COOK_INSTANCE_NUM'], { command }, job, 'command');
  const container = convertContainer(job.map('container'));
  const ports = convertPorts(job, container);
  const portVariables = new Set(ports.flatMap(({ env }) => env ?? []));
  const own = Object.entries(job.textMap('env')).filter(([variable]) => !portVariables.has(variable));
  const fixed = {
    ...ids,
    COOK_JOB_CPUS: asDouble(cpus),
    COOK_JOB_MEM_MB: asDouble(mem),
    ...(gpus && { COOK_JOB_GPUS: asDouble(gpus) }),
  };
  const application = Object.entries(job.textMap('application')).map(
    ([key, text]) => [`application.${key}`, text] as const,
  );
  const priority = job.number('priority') ?? DEFAULT_PRIORITY;
  if (priority > MAX_PRIORITY) job.note('priority', `lowered to ${MAX_PRIORITY}, the highest that a job can have`);
  return {
    name,
    kind: 'batch',
    instances: 1,
    resources: { cpus, mem, ...(disk && { disk }), ...(gpus && { gpus }) },
    command,
    user,
    uris: unlessEmpty(
      job.maps('uris').map((file) => ({
        uri: file.text('value') ?? '',
        executable: file.flag('executable') || undefined,
        extract: file.flag('extract') ?? false,
        cache: file.flag('cache') || undefined,
      })),
    ),
    ...withVariables(Object.fromEntries(own), fixed, { COOK_INSTANCE_UUID: 'taskId' }),
    labels: unlessEmpty({ ...Object.fromEntries(application), ...job.textMap('labels') }),
    ports: unlessEmpty(ports),
    container: keepImageUser(container, user, job),
    timeLimit: runtimeMs && runtimeMs <= ENDLESS_MS ? formatDuration(runtimeMs) : undefined,
    priority: Math.min(priority, MAX_PRIORITY),
    // Cook preempts any job. Only with this field does that spend an attempt, which it never does here.
    preemptible: !job.flag('disableMeaCulpaRetries'),
    constraints: convertTriples(job, { EQUALS: 'IS' }),
    retries: cappedRetries((job.number('maxRetries') ?? 1) - 1, job, 'maxRetries'),
  };
}

function convertDisk(disk: Fields): number | undefined {
  disk.refuse('type', 'a job cannot choose a type of disk. Constrain it by an attribute of the agents');
  const [request = 0, limit = 0] = [disk.number('request'), disk.number('limit')];
  if (limit > request) disk.note('limit', 'is what the task asks for, as it cannot use more than that');
  return Math.max(request, limit);
}

function convertContainer(info: Fields): ContainerSpec | undefined {
  if (info.keys.length === 0) return undefined;
  const volumes = unlessEmpty(info.maps('volumes').flatMap((volume) => convertHostVolume(volume, 'ro')));
  if (info.choice('type', { DOCKER: 1, MESOS: 2 }) === 'MESOS')
    return { type: 'mesos', image: info.map('mesos').text('image'), volumes };
  const docker = info.map('docker');
  const network = docker.choice('network', { HOST: 1, BRIDGE: 2, NONE: 3 }) ?? 'HOST';
  return {
    type: 'docker',
    image: docker.text('image'),
    network: ({ HOST: undefined, BRIDGE: 'bridge', NONE: 'none' } as const)[network],
    forcePull: docker.flag('forcePullImage') || undefined,
    volumes,
    parameters: unlessEmpty(convertParameters(docker.maps('parameters'))),
  };
}

/** A mapping's host port is the index of one of the job's ports, or else a fixed port. */
function convertPorts(job: Fields, container: ContainerSpec | undefined): JobPort[] {
  const count = job.number('ports') ?? 0;
  if (!Number.isInteger(count) || count > MAX_PORTS) {
    job.invalid('ports', `must be a count of ports, up to ${MAX_PORTS}`);
    return [];
  }
  const ports = Array.from({ length: count }, (_, index): JobPort => ({ name: `port${index}`, env: `PORT${index}` }));
  if (container?.type !== 'docker') return ports;
  const docker = job.map('container').map('docker');
  if (!mapsPorts(container)) {
    docker.leaveOut('portMapping', 'it has an effect only on a bridge network');
    return ports;
  }
  const all = new Map(ports.entries());
  for (const mapping of docker.maps('portMapping')) {
    const [hostPort = 0, containerPort] = [mapping.number('hostPort'), mapping.number('containerPort')];
    const given = mapping.choice('protocol', { TCP: 1, UDP: 2 }) === 'UDP' ? 'udp' : 'tcp';
    const known = all.get(hostPort) ?? { name: `port${hostPort}`, port: hostPort };
    if (known.protocol && known.containerPort !== containerPort) mapping.unsupported([], 'a port is mapped only once');
    else
      all.set(hostPort, { ...known, containerPort, protocol: (known.protocol ?? given) === given ? given : 'udp,tcp' });
  }
  return [...all.values()];
}
