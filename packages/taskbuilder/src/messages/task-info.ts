import { v1 } from '@paceline/mesos/codec';
import type { Need } from '../fit.js';
import type { PooledOffers } from '../offers.js';
import type { ExecutorSpec, PortSpec } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import { DiscoveryInfo, ExecutorInfo, ONLY, Port, TaskInfo } from '../wire/fields.js';
import type { Writer } from '../wire/writer.js';
import { writeCommand } from './command.js';
import { msOf, writeDuration, writeId, writePair, writePairs } from './common.js';
import { protocolsOf, writeContainer } from './container.js';
import { writeHealthCheck } from './health-check.js';

export const DEFAULT_KILL_GRACE_PERIOD_MS = 30_000;
const { EXTERNAL } = v1.DiscoveryInfo.Visibility;

/** The fields of a TaskInfo that follow from a valid spec. Templates are recordings of this. */
export function writeTaskDescription(out: Writer, task: TaskSource): void {
  const { spec } = task;
  out.text(TaskInfo.name, task.job);
  writeId(out, TaskInfo.task_id, task.taskId);
  if (spec.executor) {
    writeExecutor(out, spec.executor, task);
  } else {
    writeCommand(out, TaskInfo.command, task);
    writeContainer(out, TaskInfo.container, task);
  }
  if (spec.healthCheck) writeHealthCheck(out, spec.healthCheck, task);
  writeLabels(out, task);
  if (spec.ports?.length) writeDiscovery(out, spec.ports, task);
  const killPolicy = out.open(TaskInfo.kill_policy);
  writeDuration(out, ONLY, msOf(spec.killGracePeriodMs || DEFAULT_KILL_GRACE_PERIOD_MS));
  out.close(killPolicy);
  if (spec.timeLimitMs) writeDuration(out, TaskInfo.max_completion_time, spec.timeLimitMs);
}

/** The rest of a TaskInfo: its agent, and its resources, which this takes. It cannot fail, so it comes last. */
export function writeTaskShare(out: Writer, offers: PooledOffers, need: Need, ports: readonly number[]): void {
  out.span(TaskInfo.agent_id, offers.agentId);
  offers.scalars.take(need, out);
  offers.ports.take(ports, out);
}

function writeExecutor(out: Writer, { name, dataBase64 }: ExecutorSpec, task: TaskSource): void {
  const executor = out.openLong(TaskInfo.executor);
  out.varint(ExecutorInfo.type, v1.ExecutorInfo.Type.CUSTOM);
  writeId(out, ExecutorInfo.executor_id, [task.naming.executorIdPrefix, ...task.taskId]);
  out.text(ExecutorInfo.name, name || task.naming.executorName);
  writeCommand(out, ExecutorInfo.command, task);
  writeContainer(out, ExecutorInfo.container, task);
  out.closeLong(executor);
  if (dataBase64) out.bytes(TaskInfo.data, Buffer.from(dataBase64, 'base64'));
}

function writeLabels(out: Writer, { spec, job, naming, values }: TaskSource): void {
  const labels = out.open(TaskInfo.labels);
  writePairs(out, spec.labels);
  writePair(out, ONLY, [naming.labelPrefix, '.job_id'], job);
  writePair(out, ONLY, [naming.labelPrefix, '.instance_id'], values.instance);
  writePair(out, ONLY, [naming.labelPrefix, '.task_id'], [job, '-', values.instance]);
  out.close(labels);
}

function writeDiscovery(out: Writer, ports: readonly PortSpec[], { job, values }: TaskSource): void {
  const discovery = out.open(TaskInfo.discovery);
  out.varint(DiscoveryInfo.visibility, EXTERNAL);
  out.text(DiscoveryInfo.name, job);
  const list = out.open(DiscoveryInfo.ports);
  ports.forEach((port, index) => {
    for (const protocol of protocolsOf(port, undefined)) {
      const entry = out.open(ONLY);
      out.varint(Port.number, values.port(index).number);
      out.text(Port.name, port.name);
      if (protocol) out.text(Port.protocol, protocol);
      out.varint(Port.visibility, EXTERNAL);
      if (port.labels && Object.keys(port.labels).length > 0) {
        const labels = out.open(Port.labels);
        writePairs(out, port.labels);
        out.close(labels);
      }
      out.close(entry);
    }
  });
  out.close(list);
  out.close(discovery);
}
