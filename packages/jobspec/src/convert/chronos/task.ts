// What a Chronos job runs, and with which variables.
import type { ContainerSpec, UriSpec } from '@paceline/taskbuilder';
import type { TaskFields } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { asDouble, convertHostVolume, reportUnsetVariables, withVariables } from '../batch.js';
import { convertParameters, keepImageUser, MIN_CPUS, onlyFirst, shellWord } from '../common.js';
import type { Fields } from '../fields.js';
import { commandLine } from '../peloton/command.js';

type Program = Pick<TaskFields, 'command' | 'args' | 'executor' | 'uris'>;

export function convertTask(job: Fields): TaskFields {
  // To Chronos, 0 means the default.
  const resources = {
    cpus: Math.max(MIN_CPUS, job.number('cpus') || 0.1),
    mem: job.number('mem') || 128,
    disk: job.number('disk') || 256,
  };
  const container = convertContainer(job.map('container'));
  const program = convertProgram(job, container);
  reportUnsetVariables(['CHRONOS_JOB_RUN_TIME', 'CHRONOS_JOB_RUN_ATTEMPT'], program, job, 'command');
  const own = job
    .maps('environmentVariables')
    .map((each) => [each.text('name') ?? '', each.text('value') ?? ''] as const);
  const user = job.text('runAsUser');
  const fixed = {
    CHRONOS_JOB_NAME: job.text('name') ?? '',
    CHRONOS_JOB_OWNER: job.text('owner') ?? '',
    CHRONOS_RESOURCE_CPU: asDouble(resources.cpus),
    CHRONOS_RESOURCE_MEM: asDouble(resources.mem),
    CHRONOS_RESOURCE_DISK: asDouble(resources.disk),
  };
  // Of two variables with one name, Chronos keeps the first.
  const variables = withVariables(Object.fromEntries(own.toReversed()), fixed, {
    HOST: 'hostname',
    MESOS_TASK_ID: 'taskId',
    mesos_task_id: 'taskId',
  });
  return { resources, ...program, user, ...variables, container: keepImageUser(container, user, job) };
}

function convertProgram(job: Fields, container: ContainerSpec | undefined): Program {
  const [command = '', executor, isShell = true] = [job.text('command'), job.text('executor'), job.flag('shell')];
  const uris = convertFetch(job);
  if (executor !== undefined) {
    job.leaveOut('arguments', 'Chronos does not give them to an executor');
    const data = job.text('taskInfoData') ?? `${job.text('executorFlags') ?? ''}|${command}`;
    job.skip('executorFlags');
    return { command: executor, executor: { type: 'custom', data }, uris: unlessEmpty(uris) };
  }
  for (const key of ['executorFlags', 'taskInfoData']) job.leaveOut(key, 'the job has no executor');
  // Chronos fetches a command that is an address, and runs that file.
  if (/^(?:http|ftp)s?:\/\/\S+$/.test(command)) {
    job.leaveOut('arguments', 'Chronos does not give them to a command that it fetches');
    const file = command.slice(command.lastIndexOf('/'));
    return { command: shellWord(`.${file}`), uris: [...uris, { uri: command, executable: true }] };
  }
  if (command === '' && !container) job.invalid('command', 'is missing: a job needs a command or a container image');
  return { ...commandLine(job, isShell, container, 'command'), uris: unlessEmpty(uris) };
}

function convertFetch(job: Fields): (string | UriSpec)[] {
  const fetched = job.maps('fetch').map((file) => ({
    uri: file.text('uri') ?? '',
    executable: file.flag('executable') || undefined,
    extract: file.flag('extract'),
    cache: file.flag('cache') || undefined,
    outputFile: file.text('outputFile'),
  }));
  return [...fetched, ...job.texts('uris')];
}

function convertContainer(info: Fields): ContainerSpec | undefined {
  const image = info.text('image');
  if (image === undefined) {
    if (info.keys.some((key) => info.uses(key))) info.note([], 'left out, as Chronos ignores one without an image');
    info.skipAll();
    return undefined;
  }
  const isMesos = info.choice('type', { DOCKER: 1, MESOS: 2 }) === 'MESOS';
  const mode = info.choice('network', { HOST: 1, BRIDGE: 2, USER: 4 });
  const joined = onlyFirst(info.maps('networkInfos'), 'a task can join only one network');
  for (const key of ['protocol', 'portMappings']) joined?.leaveOut(key, 'Chronos does not give it to Mesos');
  const networkName = [joined?.text('name'), info.text('networkName')].find(Boolean);
  const isJoined = isMesos ? networkName !== undefined : mode === 'USER';
  if (isMesos) info.leaveOut('parameters', 'the Mesos containerizer does not use them');
  if (!isJoined && networkName) info.note([], 'joins no network by name, as its "network" is not USER');
  return {
    type: isMesos ? 'mesos' : 'docker',
    image,
    ...(isJoined && { network: 'user', networkName }),
    ...(!isMesos && mode === 'BRIDGE' && { network: 'bridge' }),
    forcePull: info.flag('forcePullImage') || undefined,
    volumes: unlessEmpty(info.maps('volumes').flatMap((volume) => convertHostVolume(volume, 'rw'))),
    parameters: isMesos ? undefined : unlessEmpty(convertParameters(info.maps('parameters'))),
  };
}
