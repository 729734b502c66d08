import type { JobPort } from '@paceline/jobspec';
import { Refusal } from '../commands.js';
import { tasksWithKeptAddresses } from '../jobs/kept-addresses.js';
import { servicePortHolders } from '../jobs/service-ports.js';
import type { Job } from '../model/job.js';
import type { Task } from '../model/task.js';
import { Tally } from '../placement/constraints.js';
import type { State } from '../state.js';
import type { ServiceEndpoints } from '../views.js';

export function listEndpoints(state: State): ServiceEndpoints[] {
  checkEndpointsKnown(state);
  const holders = state.hasPortClashes ? servicePortHolders(state) : undefined;
  const services = [...state.jobs.values()].filter((job) => job.isService).sort((a, b) => (a.name < b.name ? -1 : 1));
  return services.map((job) => {
    // An unchanged service gives the same object, so that its readers can keep what they made of it.
    const service = job.haveEndpointsChanged ? serviceEndpoints(job) : (job.endpoints ??= serviceEndpoints(job));
    const isLost = (port: number | undefined): boolean => port !== undefined && (holders?.get(port) ?? job) !== job;
    if (!holders || !service.ports.some(({ servicePort }) => isLost(servicePort))) return service;
    return {
      ...service,
      ports: service.ports.map((port) => (isLost(port.servicePort) ? { ...port, servicePort: undefined } : port)),
    };
  });
}

/** A new store may be the wrong one, and its empty list would empty the load balancers. */
function checkEndpointsKnown({ scheduler }: State): void {
  if (scheduler.frameworkId !== undefined) return;
  throw new Refusal('not-subscribed', 'This store is new, and has not subscribed to Mesos yet. Try again once it has.');
}

function serviceEndpoints(job: Job): ServiceEndpoints {
  const serving = [...job.tasks()].filter((task) => task.tallies & Tally.serving).concat(tasksWithKeptAddresses(job));
  serving.sort((a, b) => a.instance - b.instance || a.run - b.run);
  const ports = new Map(job.target.ports.map((port) => [port.name, port]));
  const endpoints = serving.map((task) => endpointOf(job, task, ports));
  return {
    job: job.name,
    labels: job.spec.labels ?? {},
    ports: [...ports.values()].map(({ name, protocol = 'tcp', servicePort, labels = {} }) => ({
      name,
      protocol,
      servicePort,
      labels,
    })),
    endpoints,
  };
}

/**
 * A task is published by the ports of its own version, which are added to `listed` if the job no longer has them.
 * A service port is listed once, so a task that knows it by another name is published under both.
 */
function endpointOf(job: Job, task: Task, listed: Map<string, JobPort>): ServiceEndpoints['endpoints'][number] {
  const { taskId, instance, hostname, seat, fate } = task;
  const oldPorts = seat && task.isOfOldVersion ? seat.version.ports : [];
  const named: [string, number][] = [];
  const renamed: [string, number][] = [];
  for (const [at, { name }] of (seat?.template.outline.ports ?? []).entries()) {
    const hostPort = task.ports[at];
    if (hostPort === undefined) continue;
    named.push([name, hostPort]);
    const port = oldPorts.find((old) => old.name === name);
    if (!port) continue;
    const heir = [...listed.values()].find(({ servicePort }) => servicePort && servicePort === port.servicePort);
    if (heir) renamed.push([heir.name, hostPort]);
    const { servicePort, ...withoutServicePort } = port;
    if (!listed.has(port.name)) listed.set(port.name, heir ? withoutServicePort : port);
  }
  const ports = Object.fromEntries([...named, ...renamed]);
  return { taskId, instance, host: hostname, ports, ...(fate === 'in-doubt' && { inDoubt: true }) };
}
