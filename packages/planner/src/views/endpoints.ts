import type { ServiceEndpoints } from '@paceline/api';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { PublishedPort } from '../jobs/version.js';
import { Refusal } from '../records/refusal.js';
import type { JobRecord } from '../records/stored.js';
import { Counted } from '../tasks/counted.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';
import { tasksWithKeptAddresses } from '../workloads/kept-addresses.js';
import { isCanary } from './canaries.js';

/** An unchanged service gives the same object each time, so that its readers can keep what they made of it. */
export class Endpoints {
  readonly #owners: Owners;
  readonly #made = new WeakMap<Job, { revision: number; record: JobRecord; service: ServiceEndpoints }>();

  constructor(owners: Owners) {
    this.#owners = owners;
  }

  list(): ServiceEndpoints[] {
    const { controls, jobs, servicePorts } = this.#owners;
    // A new store may be the wrong one, and its empty list would empty the load balancers.
    if (controls.record.frameworkId === undefined) {
      const cause = 'This store is new, and has not subscribed to Mesos yet.';
      throw new Refusal('not-subscribed', `${cause} Try again once it has.`);
    }
    const services = [...jobs.byName.values()].filter(({ kind }) => kind !== 'batch');
    return services
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((job) => {
        const service = this.#of(job);
        const isLost = (port: number | undefined): boolean =>
          port !== undefined && (servicePorts.holderOf(port) ?? job) !== job;
        if (!servicePorts.mayClash || !service.ports.some(({ servicePort }) => isLost(servicePort))) return service;
        return {
          ...service,
          ports: service.ports.map((port) => (isLost(port.servicePort) ? { ...port, servicePort: undefined } : port)),
        };
      });
  }

  #of(job: Job): ServiceEndpoints {
    const ofJob = this.#owners.tasks.of(job);
    const made = this.#made.get(job);
    if (made?.revision === ofJob.endpointsRevision && made.record === job.record) return made.service;
    const service = serviceEndpoints(ofJob);
    this.#made.set(job, { revision: ofJob.endpointsRevision, record: job.record, service });
    return service;
  }
}

function serviceEndpoints(ofJob: JobTasks): ServiceEndpoints {
  const { job } = ofJob;
  const serving = [...ofJob.tasks()]
    .filter((task) => task.countedAs & Counted.serving)
    .concat(tasksWithKeptAddresses(ofJob));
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
function endpointOf(job: Job, task: Task, listed: Map<string, PublishedPort>): ServiceEndpoints['endpoints'][number] {
  const { taskId, instance, hostname, assignment, fate } = task;
  const oldPorts = assignment && task.isOfOldVersionIn(job) ? assignment.version.ports : [];
  const named: [string, number][] = [];
  const renamed: [string, number][] = [];
  for (const [at, { name }] of (assignment?.template.outline.ports ?? []).entries()) {
    const hostPort = task.ports[at];
    if (hostPort === undefined) continue;
    named.push([name, hostPort]);
    const port = oldPorts.find((old) => old.name === name);
    if (!port) continue;
    const heir = [...listed.values()].find(({ servicePort }) => servicePort && servicePort === port.servicePort);
    if (heir) renamed.push([heir.name, hostPort]);
    if (!listed.has(port.name)) listed.set(port.name, heir ? { ...port, servicePort: undefined } : port);
  }
  const ports = Object.fromEntries([...named, ...renamed]);
  const [version, canary] = [Math.max(0, task.version), isCanary(job, task)];
  return { taskId, instance, host: hostname, ports, version, canary, ...(fate === 'in-doubt' && { inDoubt: true }) };
}
