import type { Job } from '../model/job.js';
import type { Task } from '../model/task.js';
import { Tally } from '../placement/constraints.js';
import type { State } from '../state.js';
import type { ServiceEndpoints } from '../views.js';

export function listEndpoints({ jobs }: State): ServiceEndpoints[] {
  const services = [...jobs.values()].filter((job) => job.isService);
  return services.sort((a, b) => (a.name < b.name ? -1 : 1)).map(serviceEndpoints);
}

function serviceEndpoints(job: Job): ServiceEndpoints {
  const serving = [...job.tasks()].filter((task) => task.tallies & Tally.serving);
  return {
    job: job.name,
    labels: job.spec.labels ?? {},
    ports: (job.spec.ports ?? []).map(({ name, protocol = 'tcp', servicePort, labels = {} }) => ({
      name,
      protocol,
      servicePort,
      labels,
    })),
    endpoints: serving.sort((a, b) => a.instance - b.instance || a.run - b.run).map(endpointOf),
  };
}

/** The names are those of the task's own version. */
function endpointOf({ taskId, instance, hostname, ports, seat }: Task): ServiceEndpoints['endpoints'][number] {
  const named = (seat?.template.spec.ports ?? []).flatMap(({ name }, at) => {
    const port = ports[at];
    return port === undefined ? [] : [[name, port] as const];
  });
  return { taskId, instance, host: hostname, ports: Object.fromEntries(named) };
}
