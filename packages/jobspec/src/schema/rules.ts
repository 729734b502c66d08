// What must hold between fields. With the schema, these admit only tasks that can be built.
import { mapsPorts, type UriSpec } from '@paceline/taskbuilder';
import { checkCanary } from '../canary.js';
import { checkGangSize, checkGangUpdate, checkGangValues } from '../gang.js';
import type { JobOverride, JobSpec, TaskFields } from '../job-spec.js';
import { MAX_INSTANCES, MAX_OVERRIDDEN_BYTES, MAX_OVERRIDDEN_INSTANCES, MAX_PROBLEMS, MAX_SCALARS } from '../limits.js';
import { mergeFields, touches } from '../merge.js';
import { rangesOf } from '../overrides.js';
import { isMap, only } from '../plain-data.js';
import { quoted, type Fault, type Path } from '../problems.js';
import { shareOf } from '../share.js';
import { durationMs } from '../units.js';
import { nearestWord } from '../words.js';
import { checkAfter } from './after.js';
import { checkDaemon } from './daemon-rules.js';
import { JOB, update } from './job.js';
import { checkReadiness, NOT_OWN_PORT } from './readiness.js';
import { checkResourceLimits, LEAST_TAKEN_FOR_BYTES } from './resource-limits.js';
import { misnamedScalars } from './scalar-names.js';
import { checkSchedule } from './schedule.js';
import { checkPullConfig, checkSecrets, checkSecretVariables } from './secret-rules.js';
import type { Shape } from './shape.js';
import { checkSharedVolumes } from './shared-volumes.js';
import { checkPodKeys, checkSidecars } from './sidecar-rules.js';
import { checkPersistentVolumes } from './volume-rules.js';

type Report = (path: Path, text: string, suggestion?: string) => void;

/** A rule is skipped when a field that it reads could not be read. */
interface Rule<Fields, Key = keyof Fields> {
  readonly reads: readonly Key[];
  /** `own` is the override, or else the job. What comes from the job has passed the rule already. */
  readonly check: (fields: Fields, report: Report, own: JobOverride) => void;
}

function checkResources({ resources = {}, revocable }: JobOverride, report: Report, own: JobOverride): void {
  const names = Object.keys(resources);
  if (names.length > MAX_SCALARS) {
    report(['resources'], `must number at most ${MAX_SCALARS}`);
    return;
  }
  const misnamed = misnamedScalars(Object.keys(own.resources ?? {}), names, 'list ports at the top level of the job');
  for (const { path, text, suggestion } of misnamed) report(['resources', ...path], text, suggestion);
  for (const [name, least] of Object.entries(LEAST_TAKEN_FOR_BYTES)) {
    const sizeMiB = own.resources?.[name] ?? 0;
    if (sizeMiB < least) continue;
    const text = 'is more than any agent has: a bare number is MiB, and not bytes as in Kubernetes';
    report(['resources', name], text, `${Math.ceil(sizeMiB / 2 ** 20)}MiB`);
  }
  if (resources.cpus === 0) report(['resources', 'cpus'], 'must be at least 0.001');
  else if (!Object.values(resources).some(Boolean))
    report(['resources'], 'must ask for something, such as cpus and mem');
  else if (revocable && !resources.cpus) report(['revocable'], 'applies to cpus, so resources.cpus must be given');
}

function checkCommand({ command, args, container, executor }: JobOverride, report: Report): void {
  if (command === undefined) {
    if (executor && !(args && container?.image)) report(['command'], 'is missing: it starts the custom executor');
    else if (!container?.image) report(['command'], 'is missing: give a command, or a container.image to run');
  } else if (args?.length) report(['args'], "are for an image's own entry point: make them part of the command");
  else if (command[0] === '') report(['command', 0], 'must name a program');
}

function checkPorts({ ports = [] }: JobOverride, report: Report): void {
  const seen = new Set<string>();
  const isRepeated = (key: string): boolean => seen.size === seen.add(key).size;
  ports.forEach(({ name, port, env = [] }, index) => {
    if (isRepeated(`name ${name}`)) report(['ports', index, 'name'], 'is used twice');
    if (port && isRepeated(`port ${port}`)) {
      report(['ports', index, 'port'], 'is used twice: for both protocols, give one port the protocol "udp,tcp"');
    }
    if ([env].flat().some((variable) => isRepeated(`env ${variable}`))) {
      report(['ports', index, 'env'], 'repeats a variable that a port already sets');
    }
  });
}

function checkContainerPorts({ ports = [], container }: JobOverride, report: Report): void {
  if (mapsPorts(container)) return;
  ports.forEach(({ containerPort }, index) => {
    if (containerPort) report(['ports', index, 'containerPort'], 'needs container.network to be "bridge" or "user"');
  });
}

/** The task would get only the last of them. */
function checkVariables({ env = {}, launchEnv = {}, ports = [] }: JobOverride, report: Report): void {
  for (const variable of Object.keys(launchEnv)) {
    if (Object.hasOwn(env, variable)) report(['launchEnv', variable], 'is also set in env: keep one');
  }
  ports.forEach((port, index) => {
    for (const variable of [port.env ?? []].flat()) {
      const holder = Object.hasOwn(env, variable) ? 'env' : Object.hasOwn(launchEnv, variable) && 'launchEnv';
      if (holder)
        report(['ports', index, 'env'], `names ${quoted(variable)}, which is also set in ${holder}: keep one`);
    }
  });
}

function checkContainer({ container }: JobOverride, report: Report): void {
  if (!container) return;
  const { type, image, network, networkName, privileged, useImageUser, parameters = [] } = container;
  const at = (key: string, text: string): void => report(['container', key], text);
  if (type === 'docker' && image === undefined) at('image', 'is missing: a Docker container needs one');
  if (network === 'user' && networkName === undefined) at('networkName', 'is missing: a user network needs one');
  if (networkName !== undefined && network !== 'user' && !(type === 'mesos' && network === 'bridge')) {
    at('networkName', 'needs container.network to be "user"');
  }
  if (type === 'mesos') {
    if (network === 'none') at('network', 'can be "none" only with Docker');
    if (privileged) at('privileged', 'works only with Docker');
    if (useImageUser) at('useImageUser', 'works only with Docker');
    if (parameters.length > 0) at('parameters', 'work only with Docker');
  }
  const named = parameters.findIndex(({ key }) => key === 'name');
  if (named >= 0) report(['container', 'parameters', named, 'key'], 'must not be "name": Mesos names the container');
}

function checkVolumes({ container }: JobOverride, report: Report): void {
  // Without an image, an agent may be set up to ignore volumes, and the task then runs.
  if (!container?.image) return;
  container.volumes?.forEach((volume, index) => {
    if (!volume.shared && !volume.hostPath.startsWith('/') && !volume.containerPath.startsWith('/')) {
      const text = 'must start with "/" when hostPath does not: Mesos refuses a volume with two relative paths';
      report(['container', 'volumes', index, 'containerPath'], text);
    }
    for (const key of ['hostPath', 'containerPath'] as const) {
      if (container.type !== 'docker' || !volume[key].includes(':')) continue;
      report(
        ['container', 'volumes', index, key],
        'must not hold ":", at which Docker splits it. For ro or rw, use mode',
      );
    }
  });
}

/** What Mesos' fetcher refuses. No message repeats an address, which may hold a password. */
function checkUris({ uris = [] }: JobOverride, report: Report): void {
  uris.forEach((given, index) => {
    const { uri, outputFile }: UriSpec = typeof given === 'string' ? { uri: given } : given;
    const path = typeof given === 'string' ? ['uris', index] : ['uris', index, 'uri'];
    const afterScheme = /^.{2,}?:\/\/(.*)/s.exec(uri)?.[1];
    if (/['\\]/.test(uri)) report(path, 'must not hold a single quote or a backslash: in a URL, write %27 or %5C');
    else if (afterScheme !== undefined && !/\/./s.test(afterScheme)) report(path, 'must have a path after its host');
    else if (/^file:\/\/(?!(localhost)?\/)/.test(uri))
      report(path, 'must have an absolute path, as in file:///srv/app');
    if (outputFile?.startsWith('/')) {
      report(['uris', index, 'outputFile'], 'must be relative to the sandbox: Mesos fetches to no other place');
    }
  });
}

function checkExecutor({ executor }: JobOverride, report: Report): void {
  if (executor?.data !== undefined && executor.dataBase64 !== undefined) {
    report(['executor'], 'must have only one of data and dataBase64');
  }
}

function checkHealthCheck({ healthCheck, ports = [] }: JobOverride, report: Report): void {
  if (!healthCheck) return;
  const { http, tcp, command, shareEnv } = healthCheck;
  if ([http, tcp, command].filter(Boolean).length !== 1) {
    report(['healthCheck'], 'must have exactly one of http, tcp and command');
    return;
  }
  if (shareEnv !== undefined && !command) report(['healthCheck', 'shareEnv'], 'applies only to a command check');
  const port = (http ?? tcp)?.port;
  if (http && port === undefined)
    report(['healthCheck', 'http', 'port'], 'is missing: the job has no http check to take it from');
  const names = ports.map(({ name }) => name);
  if (typeof port === 'string' && !names.includes(port)) {
    const suggestion = port.length < 64 ? nearestWord(port, names) : undefined;
    report(['healthCheck', http ? 'http' : 'tcp', 'port'], NOT_OWN_PORT, suggestion);
  }
}

function checkKind(job: Partial<JobSpec>, report: Report): void {
  const check = (holder: unknown, shape: Shape | undefined, path: Path): void => {
    if (!shape?.hasKinds) return;
    if (Array.isArray(holder)) holder.forEach((item: unknown, index) => check(item, shape, [...path, index]));
    for (const [name, value] of Object.entries(isMap(holder) ? holder : {})) {
      const field = shape.fields.get(name);
      // Writing out the default, as in `retries: 0`, asks for nothing.
      if (
        field?.kinds &&
        value !== undefined &&
        value !== field.default &&
        !field.kinds.some((kind) => kind === job.kind)
      ) {
        const reason = field.whyOnly ? `: ${field.whyOnly}` : '';
        report([...path, name], `is only for ${field.kinds.map((kind) => `"kind: ${kind}"`).join(' or ')}${reason}`);
      } else check(value, field?.shape ?? shape.others, [...path, name]);
    }
  };
  check(job, JOB, []);
}

function checkUpdate({ update: written = {} }: Partial<JobSpec>, report: Report): void {
  const { maxSurge = 1, maxUnavailable = 1, minReady, deadline = update.keys.deadline.default } = written;
  if (shareOf(maxSurge, 1) + shareOf(maxUnavailable, 1) === 0) {
    report(['update', 'maxSurge'], 'and maxUnavailable cannot both be 0, or no update could start');
  }
  if (minReady !== undefined && durationMs(minReady) >= durationMs(deadline)) {
    report(['update', 'minReady'], `must be shorter than the deadline, which is ${deadline}`);
  }
}

function checkOverriddenInstances({ overrides, ...common }: Partial<JobSpec>, report: Report): void {
  if (!overrides) return;
  const commonBytes = JSON.stringify(common).length;
  const seen = new Set<number>();
  let totalBytes = 0;
  for (const [key, override] of Object.entries(overrides)) {
    const before = seen.size;
    let fault = addInstances(key, seen);
    totalBytes += (seen.size - before) * (commonBytes + JSON.stringify(override).length);
    if (totalBytes > MAX_OVERRIDDEN_BYTES) fault ??= 'brings the overridden tasks to over 64 MiB: use several jobs';
    if (fault === undefined) continue;
    report(['overrides', key], fault);
    return;
  }
}

/** Returns what is wrong with them, if anything. */
function addInstances(key: string, seen: Set<number>): string | undefined {
  for (const [first, last] of rangesOf(key)) {
    if (first > last || last >= MAX_INSTANCES) return `must count upwards, to below ${MAX_INSTANCES}`;
    if (seen.size + last - first >= MAX_OVERRIDDEN_INSTANCES) {
      return `brings the overridden instances to over ${MAX_OVERRIDDEN_INSTANCES}: use several jobs`;
    }
    for (let instance = first; instance <= last; instance++) {
      if (seen.has(instance)) return `overrides instance ${instance} a second time`;
      seen.add(instance);
    }
  }
  return undefined;
}

/** For the main task, and for each sidecar. */
const MEMBER_RULES: readonly Rule<JobOverride, keyof TaskFields>[] = [
  { reads: ['resources', 'revocable'], check: checkResources },
  { reads: ['resources', 'resourceLimits'], check: checkResourceLimits },
  { reads: ['command', 'args', 'container', 'executor'], check: checkCommand },
  { reads: ['ports'], check: checkPorts },
  { reads: ['ports', 'container'], check: checkContainerPorts },
  { reads: ['env', 'launchEnv', 'ports'], check: checkVariables },
  { reads: ['container'], check: checkContainer },
  { reads: ['container'], check: checkVolumes },
  { reads: ['container'], check: checkPullConfig },
  { reads: ['secrets', 'container', 'executor'], check: checkSecrets },
  { reads: ['secrets', 'env', 'launchEnv', 'ports'], check: checkSecretVariables },
  { reads: ['uris'], check: checkUris },
  { reads: ['executor'], check: checkExecutor },
  { reads: ['healthCheck', 'ports'], check: checkHealthCheck },
  { reads: ['readiness', 'ports', 'container', 'executor'], check: checkReadiness },
];

function checkMember(member: JobOverride, report: Report): void {
  for (const { check } of MEMBER_RULES) check(member, report, member);
}

const TASK_RULES: typeof MEMBER_RULES = [
  ...MEMBER_RULES,
  { reads: ['sidecars', 'container'], check: checkSharedVolumes },
  {
    reads: ['sidecars', 'sharedDirs', 'container', 'executor', 'ports'],
    check: (task, report) => checkSidecars(task, report, checkMember),
  },
];

const JOB_RULES: readonly Rule<Partial<JobSpec>>[] = [
  ...TASK_RULES,
  { reads: ['kind'], check: checkKind },
  { reads: ['after'], check: checkAfter },
  { reads: ['update'], check: checkUpdate },
  { reads: ['gang', 'update'], check: checkCanary },
  { reads: ['schedule'], check: checkSchedule },
  { reads: ['kind'], check: checkDaemon },
  { reads: ['kind', 'persistentVolumes', 'role'], check: checkPersistentVolumes },
  { reads: ['gang', 'instances', 'maxRunning'], check: checkGangSize },
  { reads: ['gang', 'instances', 'update'], check: checkGangUpdate },
  { reads: ['gang', 'launchEnv', 'ports', 'overrides'], check: checkGangValues },
  { reads: ['sidecars', 'sharedDirs', 'executorResources', 'overrides'], check: checkPodKeys },
  { reads: ['overrides'], check: checkOverriddenInstances },
];

/** `unread` names the fields that are left out of `job` because they are wrong in themselves. */
export function brokenRules(job: Partial<JobSpec>, unread: ReadonlySet<unknown> = new Set()): Fault[] {
  const faults: Fault[] = [];
  const reportUnder = (...prefix: Path): Report => {
    return (path, text, suggestion) => faults.push({ path: [...prefix, ...path], text, suggestion });
  };
  const passed = new Set<unknown>();
  for (const rule of JOB_RULES) {
    if (rule.reads.some((key) => unread.has(key))) continue;
    const before = faults.length;
    rule.check(job, reportUnder(), job);
    if (faults.length === before) passed.add(rule.check);
  }
  if (!passed.has(checkOverriddenInstances)) return faults;
  // A fault of the job itself is not said again for each override.
  const rules = TASK_RULES.filter((rule) => passed.has(rule.check));
  const portVariables = new Set(variablesOf(job.ports));
  for (const [key, override] of Object.entries(job.overrides ?? {})) {
    if (faults.length > MAX_PROBLEMS) break;
    for (const { reads, check } of rules) {
      if (!reads.some((field) => touches(override, field))) continue;
      const base =
        check === checkVariables || check === checkSecretVariables
          ? rivalsOf(override, job, portVariables)
          : only(job, reads);
      check(mergeFields(base, only(override, [...reads, 'replace'])), reportUnder('overrides', key), override);
    }
  }
  return faults;
}

/** What the job has of the variables that an override sets. Its others, which can be thousands, clash with none. */
function rivalsOf(override: JobOverride, job: JobOverride, portVariables: ReadonlySet<string>): JobOverride {
  const names = [
    ...Object.keys({ ...override.env, ...override.launchEnv }),
    ...variablesOf(override.ports),
    ...(override.secrets ?? job.secrets ?? []).flatMap(({ env }) => env ?? []),
  ];
  return {
    env: only(job.env ?? {}, names) as JobOverride['env'],
    launchEnv: only(job.launchEnv ?? {}, names) as JobOverride['launchEnv'],
    ports: names.some((name) => portVariables.has(name)) ? job.ports : [],
    secrets: job.secrets,
  };
}

function variablesOf(ports: JobOverride['ports'] = []): string[] {
  return ports.flatMap(({ env = [] }) => env);
}
