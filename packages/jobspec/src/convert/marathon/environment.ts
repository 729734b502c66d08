// The variables that Marathon gives a task. An app's own variable wins over each of them.
import type { ContainerSpec, LaunchValue } from '@paceline/taskbuilder';
import type { JobPort } from '../../job-spec.js';
import { isMap, unlessEmpty, without } from '../../plain-data.js';
import { asDouble } from '../batch.js';
import type { Fields } from '../fields.js';
import type { DeclaredPort } from './ports.js';

export interface Identity {
  readonly id: string;
  readonly name: string;
  readonly enforceRole: boolean;
}

interface Described extends Identity {
  readonly resources: Readonly<Record<string, number>>;
  readonly labels: Readonly<Record<string, string>>;
  readonly container: ContainerSpec | undefined;
  readonly ports: readonly DeclaredPort[];
}

interface Environment {
  readonly env: Record<string, string>;
  readonly launchEnv: Record<string, LaunchValue>;
  /** By Marathon's index. Two of its entries can be one and the same port here. */
  readonly ports: readonly JobPort[];
}

const LABEL_PREFIX = 'MARATHON_APP_LABEL_';
const MAX_LABEL_LENGTH = 512;
/** For a file without a version. The time of conversion would make each conversion a new version of the job. */
const NO_VERSION = '1970-01-01T00:00:00.000Z';

export function convertEnvironment(app: Fields, described: Described): Environment {
  const env = app.map('env');
  const taken = new Set(env.keys);
  const secret = env.keys.filter((name) => isMap(env.raw(name)));
  const own = Object.fromEntries(
    env.keys.flatMap((name) => (secret.includes(name) ? [] : [[name, env.text(name) ?? '']])),
  );
  const launch: [string, LaunchValue][] = [
    ['HOST', 'hostname'],
    ['MESOS_TASK_ID', 'taskId'],
  ];
  if (described.ports.length > 0) launch.push(['PORTS', 'ports']);
  return {
    env: { ...without({ ...appVariables(app, described), ...labelVariables(described.labels) }, secret), ...own },
    launchEnv: Object.fromEntries(launch.filter(([name]) => !taken.has(name))),
    ports: joinProtocols(withVariables(described.ports, taken)),
  };
}

export function identityVariables(app: Fields, { id, enforceRole }: Identity): Record<string, string> {
  return {
    MARATHON_APP_ID: id,
    MARATHON_APP_VERSION: app.text('version') ?? NO_VERSION,
    MARATHON_APP_ENFORCE_GROUP_ROLE: enforceRole ? 'TRUE' : 'FALSE',
  };
}

function appVariables(app: Fields, { resources, container, ...identity }: Described): Record<string, string> {
  return {
    ...identityVariables(app, identity),
    MARATHON_APP_RESOURCE_CPUS: asDouble(resources.cpus ?? 0),
    MARATHON_APP_RESOURCE_MEM: asDouble(resources.mem ?? 0),
    MARATHON_APP_RESOURCE_DISK: asDouble(resources.disk ?? 0),
    MARATHON_APP_RESOURCE_GPUS: String(resources.gpus ?? 0),
    ...(container?.type === 'docker' && { MARATHON_APP_DOCKER_IMAGE: container.image ?? '' }),
  };
}

export function labelVariables(labels: Described['labels']): Record<string, string> {
  const short = Object.entries(labels).filter(
    ([key, value]) => LABEL_PREFIX.length + key.length < MAX_LABEL_LENGTH && value.length < MAX_LABEL_LENGTH,
  );
  const byName = new Map(short.map(([key, value]) => [key.replace(/\W+/g, '_').toUpperCase(), value]));
  return {
    MARATHON_APP_LABELS: [...byName.keys()].sort().join(' '),
    ...Object.fromEntries([...byName].map(([name, value]) => [LABEL_PREFIX + name, value])),
  };
}

function withVariables(ports: readonly DeclaredPort[], taken: Set<string>): JobPort[] {
  const names = new Set(ports.map(({ name }) => name));
  // From the last, which in Marathon wins a variable that two ports would have.
  const named = [...ports.entries()].reverse().map(([index, { declared, name, ...port }]) => {
    const suffixes = [index === 0 ? '' : undefined, String(index), declared && `_${declared}`, name && `_${name}`];
    const wanted = new Set(
      suffixes.flatMap((suffix) => (typeof suffix === 'string' ? `PORT${suffix.toUpperCase()}` : [])),
    );
    const env = [...wanted].filter((variable) => !taken.has(variable));
    for (const variable of env) taken.add(variable);
    const madeUp = names.has(`port${index}`) ? `port_${index}` : `port${index}`;
    return { ...port, name: name ?? madeUp, env: unlessEmpty(env) };
  });
  return named.reverse();
}

/** Marathon lists a fixed port once for TCP and once for UDP. Mesos offers it once, so here it is one port. */
function joinProtocols(ports: JobPort[]): JobPort[] {
  ports.forEach((port, index) => {
    const first = ports.findIndex((other) => other.port === port.port && other.containerPort === port.containerPort);
    const twin = ports[first];
    if (!port.port || !twin || twin.protocol === port.protocol) return;
    ports[first] = ports[index] = {
      ...twin,
      protocol: 'udp,tcp',
      env: [twin.env ?? [], port.env ?? []].flat(),
      servicePort: twin.servicePort ?? port.servicePort,
      labels: unlessEmpty({ ...port.labels, ...twin.labels }),
    };
  });
  return ports;
}
