// What must hold between a task and its sidecars.
import { mapsPorts, sharedDirFault } from '@paceline/taskbuilder';
import type { JobOverride, JobSpec } from '../job-spec.js';
import { MAX_PORTS } from '../limits.js';
import { quoted, type Path } from '../problems.js';

type Report = (path: Path, text: string, suggestion?: string) => void;

/** `checkTask` applies the rules of any task to one sidecar. */
export function checkSidecars(
  task: JobOverride,
  report: Report,
  checkTask: (sidecar: JobOverride, report: Report) => void,
): void {
  const { sidecars = [], container, executor } = task;
  if (sidecars.length === 0) return;
  if (executor) report(['executor'], "cannot go with sidecars, which run on Mesos' default executor: remove it");
  const noDocker = 'must be "mesos" with sidecars, since Mesos runs no Docker container in a group. The image can stay';
  if (container?.type === 'docker') report(['container', 'type'], noDocker);
  const network = mapsPorts(container) ? 'bridge' : undefined;
  sidecars.forEach((sidecar, index) => {
    const under: Report = (path, ...rest) => report(['sidecars', index, ...path], ...rest);
    if (sidecars.findIndex(({ name }) => name === sidecar.name) < index) under(['name'], 'is used twice');
    if (sidecar.container?.type === 'docker') under(['container', 'type'], noDocker);
    checkTask({ ...sidecar, container: { ...sidecar.container, type: 'mesos', network } }, under);
  });
  checkPodPorts(task, report);
  checkSharedDirs(task, report);
}

/** The members share one network, and one list of ports in the endpoints. */
function checkPodPorts({ ports = [], sidecars = [] }: JobOverride, report: Report): void {
  const earlier = [...ports];
  sidecars.forEach(({ ports: own = [] }, index) => {
    own.forEach((port, at) => {
      const keys = ['name', 'port', 'containerPort'] as const;
      const key = keys.find((each) => port[each] && earlier.some((other) => other[each] === port[each]));
      if (key) report(['sidecars', index, 'ports', at, key], 'is already used by the main task or another sidecar');
    });
    earlier.push(...own);
  });
  if (earlier.length > MAX_PORTS) report(['sidecars'], `bring the task's ports to over ${MAX_PORTS}`);
}

function checkSharedDirs({ sharedDirs = [], sidecars = [], container }: JobOverride, report: Report): void {
  const containers = [container, ...sidecars.map((sidecar) => sidecar.container)];
  const haveImages = containers.every((each) => each?.image);
  const mounted = new Set(containers.flatMap((each) => each?.volumes ?? []).map(({ containerPath }) => containerPath));
  sharedDirs.forEach((path, index) => {
    let fault = sharedDirFault(path, haveImages);
    if (sharedDirs.indexOf(path) < index) fault ??= 'is listed twice';
    if (mounted.has(path)) fault ??= `is ${quoted(path)}, which is also the containerPath of a volume: keep one`;
    if (fault) report(['sharedDirs', index], fault);
  });
}

export function checkPodKeys(job: Partial<JobSpec>, report: Report): void {
  if ([job, ...Object.values(job.overrides ?? {})].some(({ sidecars }) => sidecars?.length)) return;
  if (job.sharedDirs?.length) report(['sharedDirs'], 'applies only to a job with sidecars');
  if (job.executorResources) report(['executorResources'], 'applies only to a job with sidecars');
}
