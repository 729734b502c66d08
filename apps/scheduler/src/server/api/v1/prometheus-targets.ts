// The endpoints in the form that Prometheus' HTTP discovery reads.
import { addressOf, type CheckedRequest, type ServiceEndpoints, type TargetGroup } from '@paceline/api';

/** One group for each TCP port of each task, since each has labels of its own. */
export function* prometheusTargets(
  services: readonly ServiceEndpoints[],
  chosen: CheckedRequest<'listPrometheusTargets'>['query'],
): Generator<TargetGroup> {
  for (const { job, labels, ports, endpoints } of services) {
    if (chosen.job?.includes(job) === false) continue;
    for (const port of ports) {
      if (port.protocol === 'udp' || chosen.port?.includes(port.name) === false) continue;
      const ofPort = {
        __meta_paceline_job: job,
        __meta_paceline_port_name: port.name,
        ...prefixed('__meta_paceline_label_', labels),
        ...prefixed('__meta_paceline_port_label_', port.labels),
      };
      for (const { taskId, instance, host, version, canary, ports: hostPorts } of endpoints) {
        const hostPort = Object.hasOwn(hostPorts, port.name) ? hostPorts[port.name] : undefined;
        if (hostPort === undefined) continue;
        yield {
          targets: [addressOf(host, hostPort)],
          labels: {
            ...ofPort,
            __meta_paceline_instance: String(instance),
            __meta_paceline_task_id: taskId,
            __meta_paceline_host: host,
            __meta_paceline_version: String(version),
            __meta_paceline_canary: String(canary),
          },
        };
      }
    }
  }
}

/** One bad name would make Prometheus refuse the whole list. Where two names become one, the unchanged one wins. */
function prefixed(prefix: string, labels: Readonly<Record<string, string>>): Record<string, string> {
  const valid: Record<string, string> = {};
  for (const [name, value] of Object.entries(labels)) {
    const validName = name.replace(/\W/gu, '_');
    if (validName === name || !(prefix + validName in valid)) valid[prefix + validName] = value;
  }
  return valid;
}
