// A pod becomes a service. One of its containers is the main task, and the others are its sidecars.
import { MAX_SIDECARS } from '@paceline/taskbuilder';
import type { JobPort, JobSidecar, JobSpec } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import type { Fields } from '../fields.js';
import { convertNetwork } from './container.js';
import type { Identity } from './environment.js';
import { convertPodContainer } from './pod-container.js';
import { convertEndpoint } from './pod-endpoints.js';
import { convertPodVolumes } from './pod-volumes.js';
import { convertPolicy, type Scheduling } from './policy.js';
import { convertRoles } from './roles.js';
import { checkCalledNames, checkRoutingLabels } from './routing.js';
import { noteResolver, secretFinder } from './secrets.js';

export function convertPod(pod: Fields, identity: Identity, isDcos: boolean): JobSpec {
  pod.refuse('linuxInfo', 'seccomp and IPC settings are not supported');
  pod.refuse('legacySharedCgroups', 'a pod cannot ask for shared cgroups. Give its containers "resourceLimits"');
  checkRoutingLabels(pod);
  checkCalledNames(pod, [], ['environment', 'labels']);
  const containers = withMainFirst(pod);
  const network = convertNetwork(pod, pod.map('container').map('docker'));
  const endpoints = containers.map((container) =>
    container.maps('endpoints').map((endpoint) => convertEndpoint(endpoint, network.network)),
  );
  const portsOf = (index: number): JobPort[] => endpoints[index]?.map(({ port }) => port) ?? [];
  const findSecret = secretFinder(pod);
  const { persistentVolumes, sharedDirs, mounted } = convertPodVolumes(pod, containers, findSecret);
  const context = {
    pod,
    identity,
    user: pod.text('user'),
    findSecret,
    ports: endpoints.flat().map(({ port }) => port),
    portVariables: Object.fromEntries(endpoints.flat().flatMap(({ variables }) => variables)),
  };
  const members = containers.map((container, at) => convertPodContainer(container, portsOf(at), mounted[at], context));
  const [main = { name: '', resources: {} }, ...sidecars] = members;
  if (sidecars.length > 0) noteDifferences(pod, main, sidecars);
  if (members.some(({ secrets, container }) => secrets ?? container?.pullConfig)) noteResolver(pod);

  const instances = convertScaling(pod.map('scaling'));
  const scheduling = schedulingOf(pod);
  const isResident = persistentVolumes.length > 0;
  const container = unlessEmpty({ ...main.container, ...network });
  return {
    ...main,
    name: identity.name,
    kind: 'service',
    instances,
    ...convertRoles(pod, scheduling.placement, { isDcos, isResident }),
    labels: unlessEmpty({ ...pod.textMap('labels'), ...main.labels }),
    container: container && { ...container, type: 'mesos' },
    sidecars: unlessEmpty(sidecars),
    sharedDirs: unlessEmpty(sharedDirs),
    executorResources: convertExecutorResources(pod, sidecars.length > 0),
    persistentVolumes: unlessEmpty(persistentVolumes),
    ...convertPolicy(scheduling, { instances, tasks: members, isResident }),
  };
}

/** The end of the main task ends the pod, so it must be one that serves, and not one that only prepares. */
function withMainFirst(pod: Fields): Fields[] {
  const containers = pod.maps('containers');
  if (containers.length === 0 || containers.length > MAX_SIDECARS + 1)
    pod.invalid('containers', `must number from 1 to ${MAX_SIDECARS + 1}`);
  const main = containers.find((container) => container.uses('healthCheck') || container.uses('endpoints'));
  return main ? [main, ...containers.filter((container) => container !== main)] : containers;
}

function noteDifferences(pod: Fields, main: JobSidecar, sidecars: readonly JobSidecar[]): void {
  const ending = 'If it finishes, the whole pod starts again, where Marathon let the others run on';
  pod.note('containers', `${main.name} became the main task, and the others its sidecars. ${ending}`);
  if (sidecars.some(({ name }) => name === main.name)) pod.invalid('containers', 'must each have a name of their own');
  if (main.user !== undefined && sidecars.some(({ user }) => user === undefined))
    pod.note('user', `is missing, so the containers without a user run as that of ${main.name}`);
}

function convertScaling(scaling: Fields): number {
  scaling.choice('kind', { FIXED: 1 });
  scaling.leaveOut('maxInstances', 'Marathon does not read it');
  return scaling.number('instances') ?? 1;
}

function schedulingOf(pod: Fields): Scheduling {
  const policy = pod.map('scheduling');
  return {
    policy,
    placement: policy.map('placement'),
    upgrade: policy.map('upgrade'),
    backoff: [policy.map('backoff'), 'backoff', 'maxLaunchDelay'],
  };
}

function convertExecutorResources(pod: Fields, hasSidecars: boolean): JobSpec['executorResources'] {
  if (!hasSidecars) {
    pod.leaveOut('executorResources', 'a single container runs as a plain task');
    return undefined;
  }
  const given = pod.map('executorResources');
  return unlessEmpty({ cpus: given.number('cpus'), mem: given.number('mem'), disk: given.number('disk') });
}
