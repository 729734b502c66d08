import { v1 } from '@paceline/mesos/codec';
import { tags } from '@paceline/mesos/wire';
import type { Need } from '../fit.js';
import type { PooledOffers } from '../offers.js';
import { limitsOf } from '../resource-limits.js';
import type { WaitMs } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import { OMITTED_ID, type Draft, type Text, type Writer } from '../wire/writer.js';
import { commandOf } from './command.js';
import { containerOf, protocolsOf } from './container.js';
import { healthCheckOf } from './health-check.js';
import { readinessCheckOf } from './readiness-check.js';

export const DEFAULT_KILL_GRACE_PERIOD_MS = 30_000;
const { EXTERNAL } = v1.DiscoveryInfo.Visibility;

/** The fields of a TaskInfo that follow from a valid spec. Templates are recordings of this. */
export function writeTaskDescription(out: Writer, task: TaskSource): void {
  const { spec, job, taskId, naming, values, member } = task;
  const { executor } = spec;
  const command = commandOf(task);
  const container = containerOf(task);
  const identity = [
    { key: `${naming.labelPrefix}.job_id`, value: job },
    { key: `${naming.labelPrefix}.instance_id`, value: values.instance },
    { key: `${naming.labelPrefix}.task_id`, value: [job, '-', values.instance] },
  ];
  out.encode(v1.TaskInfo, {
    name: member?.sidecar === undefined ? job : `${job}.${member.sidecar}`,
    task_id: { value: taskId },
    agent_id: OMITTED_ID,
    command: executor ? undefined : command,
    container: executor ? undefined : container,
    executor: executor && {
      type: v1.ExecutorInfo.Type.CUSTOM,
      executor_id: { value: [naming.executorIdPrefix, ...taskId] },
      name: executor.name || naming.executorName,
      command,
      container,
    },
    data: executor?.dataBase64 ? Buffer.from(executor.dataBase64, 'base64') : undefined,
    health_check: spec.healthCheck && healthCheckOf(spec.healthCheck, task),
    check: readinessCheckOf(task),
    labels: { labels: labelsOf(spec.labels).concat(identity) },
    discovery: (member?.ownPorts ?? spec.ports)?.length ? discoveryOf(task) : undefined,
    kill_policy: { grace_period: durationOf(spec.killGracePeriodMs || DEFAULT_KILL_GRACE_PERIOD_MS) },
    limits: spec.resourceLimits && limitsOf(spec.resourceLimits),
    max_completion_time: spec.timeLimitMs ? durationOf(spec.timeLimitMs) : undefined,
  });
}

/** The rest of a TaskInfo: its agent, and its resources, which this takes. It cannot fail, so it comes last. */
export function writeTaskShare(out: Writer, offers: PooledOffers, need: Need, ports: readonly number[]): void {
  out.span(tags.TaskInfo.agent_id, offers.agentId);
  offers.scalars.take(need, out);
  offers.scalars.takeVolumes(out);
  offers.ports.take(ports, out);
}

function labelsOf(labels: Readonly<Record<string, string>> | undefined): { key: string; value: Text }[] {
  return Object.entries(labels ?? {}).map(([key, value]) => ({ key, value }));
}

function durationOf(wait: WaitMs): Draft<v1.DurationInfo.$Properties> {
  return { nanoseconds: wait === 'none' ? 0 : Math.round(wait * 1e6) };
}

function discoveryOf({ spec, job, values, member }: TaskSource): Draft<v1.DiscoveryInfo.$Properties> {
  const ports: Draft<v1.Port.$Properties>[] = [];
  spec.ports?.forEach((port, index) => {
    if (member && !member.ownPorts.includes(port)) return;
    const entries = labelsOf(port.labels);
    const labels = entries.length > 0 ? { labels: entries } : undefined;
    for (const protocol of protocolsOf(port)) {
      ports.push({ number: values.port(index).number, name: port.name, protocol, visibility: EXTERNAL, labels });
    }
  });
  return { visibility: EXTERNAL, name: job, ports: { ports } };
}
