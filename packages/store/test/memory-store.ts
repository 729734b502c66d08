// The store's contract, written the plain way: one map entry for each record and task, and writes applied in order.
// The real stores are compared with it, so it shares nothing with them but the planner's table of kinds.
import {
  RECORD_KINDS,
  type LogEntry,
  type StoredState,
  type TaskLaunch,
  type TaskStatus,
  type Write,
} from '@paceline/planner';
import type { LogQuery, TaskQuery } from '../src/types.js';

type Key = string | number;
type Fields = Record<string, Key>;
type Tables = {
  -readonly [Name in keyof StoredState]: StoredState[Name] extends readonly (infer Stored)[]
    ? Map<Key, Stored>
    : StoredState[Name];
};

const KINDS = Object.values(RECORD_KINDS);

/** A class cannot declare fields that a table names, but it can inherit them. */
const EmptyTables = function (this: Record<string, unknown>) {
  for (const { loadedAs, key } of KINDS) this[loadedAs] = key.length > 0 ? new Map() : undefined;
  this.tasks = new Map();
} as unknown as new () => Tables;

/** Its fields are those of `StoredState`, with a map for each list: `hosts.get('a')`, `versions.get('7/1')`. */
export class MemoryStore extends EmptyTables {
  log = new Map<number, LogEntry>();

  copy() {
    return Object.assign(new MemoryStore(), structuredClone({ ...this }));
  }

  commit(writes: readonly Write[]) {
    for (const write of writes) this.apply(write);
  }

  apply(write: Write) {
    if (write.type === 'launches') for (const task of write.tasks) this.#launch(task, write.status);
    else if (write.type === 'statuses') for (const run of write.runs) this.#setStatus(run, write.status);
    else if (write.type === 'remove-job') this.#removeJob(write.jobId);
    else if (write.type === 'log') this.log.set(write.entry.id, write.entry);
    else if ('record' in write) this.#setRecord(write.type, write.record, write.record);
    else this.#setRecord(write.type.slice('remove-'.length), write, undefined);
  }

  load(): StoredState {
    const records = KINDS.map(({ loadedAs, key }) => [
      loadedAs,
      key.length > 0 ? sortedBy(key, [...this.#table(loadedAs).values()]) : this[loadedAs],
    ]);
    const tasks = [...this.tasks.values()].filter(({ status }) => !status.ended).sort((a, b) => a.run - b.run);
    return JSON.parse(JSON.stringify({ ...Object.fromEntries(records), tasks }));
  }

  listTasks({ jobId, hostname, agentId, instance, states, ended, beforeRun = Infinity, limit }: TaskQuery) {
    return [...this.tasks.values()]
      .filter((task) => task.jobId === (jobId ?? task.jobId) && task.run < beforeRun)
      .filter((task) => task.hostname === (hostname ?? task.hostname) && task.agentId === (agentId ?? task.agentId))
      .filter((task) => instance === undefined || task.instance === instance)
      .filter(({ status }) => (states?.includes(status.state) ?? true) && status.ended === (ended ?? status.ended))
      .sort((a, b) => b.run - a.run)
      .slice(0, limit);
  }

  listLog({ kind, job, actor, pool, within, beforeId = Infinity, limit }: LogQuery) {
    const isIn = (name: string, top: string) => `${name}.`.startsWith(`${top}.`);
    const isAskedFor = (name: string) => isIn(name, pool ?? name) && (within ?? [name]).some((top) => isIn(name, top));
    const partiesOf = (entry: LogEntry) => (entry.kind === 'audit' ? [entry] : [entry, ...entry.victims]);
    const poolsOf = (entry: LogEntry) =>
      partiesOf(entry).flatMap((party) => ('pools' in party ? party.pools : party.pool));
    return [...this.log.values()]
      .filter((entry) => entry.kind === kind && entry.id < beforeId)
      .filter((entry) => job === undefined || partiesOf(entry).some((party) => party.job === job))
      .filter((entry) => actor === undefined || (entry.kind === 'audit' && entry.actor === actor))
      .filter((entry) => (pool ?? within) === undefined || poolsOf(entry).some(isAskedFor))
      .sort((a, b) => b.id - a.id)
      .slice(0, limit);
  }

  #table(loadedAs: keyof Tables) {
    return this[loadedAs] as unknown as Map<Key, Fields>;
  }

  #setRecord(kind: string, fields: object, record: object | undefined) {
    if (!Object.hasOwn(RECORD_KINDS, kind)) throw new Error(`No kind of record is named "${kind}".`);
    const { loadedAs, key } = RECORD_KINDS[kind as keyof typeof RECORD_KINDS];
    const parts = key.map((field) => (fields as Fields)[field]!);
    const id = parts.length === 1 ? parts[0]! : parts.map((part) => JSON.stringify(part)).join('/');
    if (parts.length === 0) Object.assign(this, { [loadedAs]: record });
    else if (record) this.#table(loadedAs).set(id, record as Fields);
    else this.#table(loadedAs).delete(id);
  }

  #launch(task: TaskLaunch, status: TaskStatus) {
    // The planner's own task objects have further fields, and go on changing.
    const { run, jobId, job, instance, version, execution, agentId, hostname, ports, launchedAtMs } = task;
    const launch = { run, jobId, job, instance, version, execution, agentId, hostname, ports, launchedAtMs };
    if (!this.tasks.has(run)) this.tasks.set(run, { ...launch, status });
  }

  #setStatus(run: number, status: TaskStatus) {
    const task = this.tasks.get(run);
    if (task?.status.ended === false) this.tasks.set(run, { ...task, status });
  }

  #removeJob(jobId: number) {
    for (const { loadedAs, key, diesWithJob } of KINDS) {
      if (!diesWithJob) continue;
      const table = this.#table(loadedAs);
      for (const [id, record] of table) if (record[key[0]] === jobId) table.delete(id);
    }
    for (const [run, task] of this.tasks) if (task.jobId === jobId && task.status.ended) this.tasks.delete(run);
  }
}

/** Sorting is stable, so the key's first field is sorted by last. */
function sortedBy(key: readonly string[], records: Fields[]) {
  for (const field of key.toReversed())
    records.sort((a, b) => Number(a[field]! > b[field]!) - Number(a[field]! < b[field]!));
  return records;
}
