// Alibaba's openb trace: a list of nodes and a list of pods, with times in seconds.
import { quoted, TraceError } from '../errors.js';
import type { AgentEvent, JobShape, Outcome, TraceEvent } from '../format.js';
import type { Trace } from '../trace.js';
import { findHeader, readTable, type Row } from './table.js';

export type OpenbList = 'node' | 'pod';

const SIZE_COLUMNS = ['cpu_milli', 'memory_mib'];
const NODE_COLUMNS = ['sn', ...SIZE_COLUMNS, 'gpu'];
const POD_ONLY_COLUMNS = ['num_gpu', 'gpu_milli', 'pod_phase', 'creation_time', 'deletion_time', 'scheduled_time'];
const POD_COLUMNS = ['name', ...SIZE_COLUMNS, ...POD_ONLY_COLUMNS];
/** A pod whose last phase is Running or Pending was deleted without failing, so it counts as finished. */
const OUTCOME_BY_PHASE = new Map<string, Outcome>([
  ['running', 'finished'],
  ['succeeded', 'finished'],
  ['pending', 'finished'],
  ['failed', 'failed'],
]);

type Size = Readonly<Record<'cpus' | 'mem' | 'gpus', number>>;

interface Node extends Size {
  readonly name: string;
  readonly model: string;
}

interface Pod extends Size {
  readonly name: string;
  /** The GPU models that it accepts. Empty means any. */
  readonly models: readonly string[];
  readonly sharesGpu: boolean;
  readonly outcome: Outcome;
  readonly createdMs: number;
  readonly scheduledMs: number | undefined;
  readonly deletedMs: number | undefined;
}

export function openbListIn(head: string): OpenbList | undefined {
  const columns = findHeader(head, [...NODE_COLUMNS, ...POD_COLUMNS])?.columns;
  if (!columns) return undefined;
  return POD_ONLY_COLUMNS.some((name) => columns.includes(name)) ? 'pod' : 'node';
}

/** Each node becomes an agent, and each pod a batch job of one instance. */
export async function importOpenb(nodesPath: string, podsPath: string): Promise<Trace['events']> {
  const nodes = await readList(nodesPath, NODE_COLUMNS, nodeOf);
  const pods = await readList(podsPath, POD_COLUMNS, podOf);
  const kindsOfNode = [...new Map(nodes.map(({ name, ...kind }) => [JSON.stringify(kind), kind])).values()];
  pods.sort((a, b) => a.createdMs - b.createdMs);
  const startMs = pods[0]?.createdMs ?? 0;
  const leftOut: string[][] = [];
  const events: TraceEvent[] = nodes.map(agentOf);
  let jobs = 0;
  for (const pod of pods) {
    const causes = obstaclesOf(pod, kindsOfNode);
    if (causes.length > 0) leftOut.push(causes);
    else events.push(...eventsOf(pod, jobs++, startMs));
  }
  events.sort((a, b) => a.ms - b.ms);
  return (findings) => {
    for (const causes of leftOut) findings.leaveOut(causes);
    return events;
  };
}

async function readList<Item>(path: string, columns: readonly string[], itemOf: (row: Row) => Item): Promise<Item[]> {
  const rows = await readTable(path, columns);
  if (rows.length === 0) throw new TraceError('malformed', `${path} has a header and no rows.`);
  return rows.map(itemOf);
}

function sizeOf(row: Row, gpuColumn: string): Size {
  return { cpus: row.number('cpu_milli') / 1000, mem: row.number('memory_mib'), gpus: row.number(gpuColumn) };
}

function nodeOf(row: Row): Node {
  return { name: row.text('sn'), ...sizeOf(row, 'gpu'), model: row.text('model').toUpperCase() };
}

function podOf(row: Row): Pod {
  const size = sizeOf(row, 'num_gpu');
  const phase = row.text('pod_phase');
  const outcome = OUTCOME_BY_PHASE.get(phase.toLowerCase());
  if (!outcome) throw row.problem(`pod_phase is ${quoted(phase)}. Write Running, Succeeded, Failed or Pending.`);
  const [scheduledMs, deletedMs] = ['scheduled_time', 'deletion_time'].map((column) => {
    const seconds = row.optionalNumber(column);
    return seconds === undefined ? undefined : seconds * 1000;
  });
  const createdMs = row.number('creation_time') * 1000;
  if (scheduledMs !== undefined && (scheduledMs < createdMs || (deletedMs ?? Infinity) < scheduledMs)) {
    throw row.problem('its times are out of order. A pod is created, then scheduled, then deleted.');
  }
  return {
    name: row.text('name'),
    ...size,
    models: row.text('gpu_spec').toUpperCase().split('|').filter(Boolean),
    sharesGpu: (row.optionalNumber('gpu_milli') ?? 0) % 1000 !== 0,
    outcome,
    createdMs,
    scheduledMs,
    deletedMs,
  };
}

function obstaclesOf(pod: Pod, nodes: readonly Omit<Node, 'name'>[]): string[] {
  const fits = ({ cpus, mem, gpus, model }: Omit<Node, 'name'>): boolean =>
    cpus >= pod.cpus && mem >= pod.mem && gpus >= pod.gpus && (pod.models.length === 0 || pod.models.includes(model));
  const obstacles = {
    'wants part of a GPU, which Mesos cannot give': pod.sharesGpu,
    'was never scheduled, so it has no run time': pod.scheduledMs === undefined,
    'asks for no resources': pod.cpus + pod.mem + pod.gpus === 0,
    'fits no node': !nodes.some(fits),
  };
  return Object.entries(obstacles).flatMap(([cause, holds]) => (holds ? [cause] : []));
}

function resourcesOf({ cpus, mem, gpus }: Size): Record<string, number> {
  return gpus > 0 ? { cpus, mem, gpus } : { cpus, mem };
}

function agentOf(node: Node, agent: number): AgentEvent {
  const attributes: AgentEvent['attributes'] = node.model ? { model: node.model } : {};
  const hostname = node.name || `node-${agent}`;
  return { ms: 0, type: 'agent', agent, hostname, resources: resourcesOf(node), ports: [], attributes };
}

function eventsOf(pod: Pod, job: number, startMs: number): TraceEvent[] {
  const { name, models, outcome, createdMs, scheduledMs = createdMs, deletedMs } = pod;
  const shape: JobShape = { name, kind: 'batch', instances: 1, resources: resourcesOf(pod) };
  if (models.length > 0) {
    shape.constraints = [['model', 'LIKE', models.map((model) => model.replace(/[^\w ]/g, '\\$&')).join('|')]];
  }
  const events: TraceEvent[] = [
    { ms: createdMs - startMs, type: 'submit', job, shape },
    { ms: scheduledMs - startMs, type: 'launched', job, instances: [0] },
  ];
  if (deletedMs === undefined) return events;
  const ranMs = [deletedMs - scheduledMs];
  return [...events, { ms: deletedMs - startMs, type: 'ended', job, outcome, instances: [0], ranMs }];
}
