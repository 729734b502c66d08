// A Metronome job's `run`: its task. Metronome launches it with Marathon's code, so it has Marathon's variables.
import type { ContainerSpec } from '@paceline/taskbuilder';
import type { TaskFields } from '../../job-spec.js';
import { isMap, unlessEmpty } from '../../plain-data.js';
import { asDouble, convertHostVolume, requiredNumber } from '../batch.js';
import { convertParameters, defaultMem, jobNameOf, keepImageUser, MIN_CPUS, onlyFirst, seconds } from '../common.js';
import type { Fields } from '../fields.js';

type Texts = Readonly<Record<string, string>>;
type Secrets = NonNullable<TaskFields['secrets']>;

const DEFAULT_LAUNCH_DELAY_SECONDS = 3600;

export function convertRun(run: Fields, id: string, labels: Texts): TaskFields {
  const [disk, gpus] = [run.number('disk'), run.number('gpus')];
  const resources = {
    cpus: Math.max(MIN_CPUS, requiredNumber(run, 'cpus')),
    mem: requiredNumber(run, 'mem') || defaultMem(run, 'mem'),
    ...(disk && { disk }),
    ...(gpus && { gpus }),
  };
  if ((run.number('maxLaunchDelay') ?? DEFAULT_LAUNCH_DELAY_SECONDS) !== DEFAULT_LAUNCH_DELAY_SECONDS)
    run.note('maxLaunchDelay', 'left out, as "backoff" sets the wait between retries');
  const container = convertContainer(run);
  const env = run.map('env');
  const plain = env.keys.filter((name) => !isMap(env.raw(name)));
  // The job's own variable wins over Marathon's.
  const unlessOwn = <Value>(all: Record<string, Value>): Record<string, Value> =>
    Object.fromEntries(Object.entries(all).filter(([name]) => !env.has(name)));
  const [user, graceSeconds] = [run.text('user'), run.number('taskKillGracePeriodSeconds')];
  return {
    resources,
    ...convertCommand(run, container),
    user,
    uris: unlessEmpty(
      run.maps('artifacts').map((file) => ({
        uri: file.text('uri') ?? '',
        executable: file.flag('executable') || undefined,
        extract: file.flag('extract'),
        cache: file.flag('cache') || undefined,
      })),
    ),
    env: {
      ...unlessOwn(marathonVariables(id, resources, labels, container)),
      ...Object.fromEntries(plain.map((name) => [name, env.text(name) ?? ''])),
    },
    launchEnv: unlessEmpty(unlessOwn({ HOST: 'hostname', MESOS_TASK_ID: 'taskId' } as const)),
    secrets: unlessEmpty(convertSecrets(run, container)),
    labels: unlessEmpty(labels),
    container: keepImageUser(container, user, run),
    killGracePeriod: graceSeconds === undefined ? undefined : seconds(graceSeconds),
  };
}

function convertCommand(run: Fields, container: ContainerSpec | undefined): Pick<TaskFields, 'command' | 'args'> {
  const [cmd, args] = [run.text('cmd'), run.texts('args')];
  if (cmd !== undefined && args.length > 0) run.unsupported('args', 'a job cannot have both cmd and args');
  if (cmd !== undefined) return { command: cmd };
  if (container) return { args: unlessEmpty(args) };
  if (args.length === 0) run.invalid('cmd', 'is missing: a job needs cmd, args or a container image');
  return { command: args };
}

function marathonVariables(
  id: string,
  { cpus = 0, mem = 0, disk = 0, gpus = 0 }: Readonly<Record<string, number>>,
  labels: Texts,
  container: ContainerSpec | undefined,
): Record<string, string> {
  const byName = new Map(Object.entries(labels).map(([key, value]) => [key.replace(/\W+/g, '_').toUpperCase(), value]));
  return {
    MARATHON_APP_ID: `/${id.replaceAll('.', '/')}`,
    MARATHON_APP_RESOURCE_CPUS: asDouble(cpus),
    MARATHON_APP_RESOURCE_MEM: asDouble(mem),
    MARATHON_APP_RESOURCE_DISK: asDouble(disk),
    MARATHON_APP_RESOURCE_GPUS: String(gpus),
    ...(container?.type === 'docker' && { MARATHON_APP_DOCKER_IMAGE: container.image ?? '' }),
    MARATHON_APP_LABELS: [...byName.keys()].sort().join(' '),
    ...Object.fromEntries([...byName].map(([name, value]) => [`MARATHON_APP_LABEL_${name}`, value])),
  };
}

function convertContainer(run: Fields): ContainerSpec | undefined {
  const hostVolumes = run.maps('volumes').filter((volume) => !volume.has('secret'));
  const volumes = unlessEmpty(hostVolumes.flatMap((volume) => convertHostVolume(volume, 'rw')));
  if (run.uses('docker')) {
    const docker = run.map('docker');
    run.refuse('ucr', 'a job cannot have both docker and ucr');
    return {
      type: 'docker',
      image: docker.text('image'),
      ...convertNetwork(run),
      forcePull: docker.flag('forcePullImage') || undefined,
      privileged: docker.flag('privileged') || undefined,
      volumes,
      parameters: unlessEmpty(convertParameters(docker.maps('parameters'))),
    };
  }
  if (!run.uses('ucr')) {
    if (volumes) run.note('volumes', 'left out, as Metronome mounts none without docker or ucr');
    if (convertNetwork(run).network) run.unsupported('networks', 'only a job with docker or ucr can join a network');
    return undefined;
  }
  const image = run.map('ucr').map('image');
  run.map('ucr').leaveOut('privileged', 'Metronome does not give it to Mesos');
  if (image.text('kind') === 'appc') image.unsupported('kind', 'appc images are not supported');
  const forcePull = image.flag('forcePull') || undefined;
  return { type: 'mesos', image: image.text('id'), ...convertNetwork(run), forcePull, volumes };
}

function convertNetwork(run: Fields): Pick<ContainerSpec, 'network' | 'networkName'> {
  const network = onlyFirst(run.maps('networks'), 'a task can join only one network');
  const mode = network?.text('mode') ?? 'host';
  if (mode === 'container') return { network: 'user', networkName: network?.text('name') };
  if (mode === 'container/bridge') return { network: 'bridge' };
  if (mode !== 'host') network?.invalid('mode', 'must be host, container or container/bridge');
  return {};
}

function convertSecrets(run: Fields, container: ContainerSpec | undefined): Secrets {
  const [declared, env] = [run.map('secrets'), run.map('env')];
  const sources = new Map(declared.keys.map((key) => [key, declared.map(key).text('source')]));
  const convert = (use: Fields, target: { env?: string; file?: string }): Secrets => {
    const reference = sources.get(use.text('secret') ?? '');
    if (reference === undefined) use.invalid('secret', 'must name an entry of run.secrets that has a source');
    else if (container?.type !== 'docker') {
      run.note('secrets', "became references, which the agents' secret resolver looks up");
      return [{ reference, ...target }];
    } else if (target.file !== undefined) use.unsupported([], 'Docker cannot get a secret as a file. Use ucr');
    else {
      const name = jobNameOf(reference);
      use.note([], `Mesos resolves no reference for Docker, so first store the value: paceline secret set ${name}`);
      return [{ name, ...target }];
    }
    return [];
  };
  return [
    ...env.keys.flatMap((name) => (isMap(env.raw(name)) ? convert(env.map(name), { env: name }) : [])),
    ...run
      .maps('volumes')
      .flatMap((volume) => (volume.has('secret') ? convert(volume, { file: volume.text('containerPath') ?? '' }) : [])),
  ];
}
