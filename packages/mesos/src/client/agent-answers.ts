// Reads the JSON that an agent answers with. Each function throws if it is given anything else.

export interface SandboxFilePart {
  /** Of the whole file. */
  readonly size: number;
  /** At most 16 memory pages, whatever was asked for. It may end inside a character. */
  readonly data: Buffer;
}

export interface SandboxEntry {
  readonly name: string;
  /** Do not read an `other`, such as a pipe: the agent would wait on it, and serve no file meanwhile. */
  readonly type: 'file' | 'folder' | 'other';
  readonly size: number;
  readonly modifiedAtMs: number;
}

/** An agent gives only the figures that its isolators measure. */
export interface ContainerSample {
  readonly frameworkId: string;
  readonly executorId: string;
  readonly containerId: string;
  /** By the agent's clock. */
  readonly atSeconds: number | undefined;
  /** User and system time together, since the container started. */
  readonly cpuSeconds: number | undefined;
  readonly residentBytes: number | undefined;
}

type Integer = number | string;
interface Id {
  readonly value: string;
}

interface FileInfo {
  readonly path: string;
  readonly size?: Integer;
  readonly mode?: number;
  readonly mtime?: { readonly nanoseconds: Integer };
}

interface Container {
  readonly framework_id?: Id;
  readonly executor_id?: Id;
  readonly container_id: Id;
  readonly resource_statistics?: Readonly<Record<string, Integer | undefined>>;
}

const TYPE_BITS = 0o170000;
const TYPES = new Map<number, SandboxEntry['type']>([
  [0o100000, 'file'],
  [0o040000, 'folder'],
]);

export function readFilePart(answer: unknown): SandboxFilePart {
  const { size, data = '' } = (answer as { read_file: { size: Integer; data?: string } }).read_file;
  if (!Number.isSafeInteger(Number(size))) throw new TypeError('The answer has no size.');
  return { size: Number(size), data: Buffer.from(data, 'base64') };
}

export function readListing(answer: unknown): SandboxEntry[] {
  const { file_infos: infos = [] } = (answer as { list_files: { file_infos?: FileInfo[] } }).list_files;
  return infos.map(({ path, size, mode = 0, mtime }) => ({
    name: path.slice(path.lastIndexOf('/') + 1),
    type: TYPES.get(mode & TYPE_BITS) ?? 'other',
    size: numberOf(size) ?? 0,
    modifiedAtMs: Math.round((numberOf(mtime?.nanoseconds) ?? 0) / 1e6),
  }));
}

export function readContainers(answer: unknown): ContainerSample[] {
  const { type, get_containers: list } = answer as { type?: string; get_containers?: { containers?: Container[] } };
  // An agent without containers leaves the list out.
  if (type !== 'GET_CONTAINERS') throw new TypeError('The answer has another type.');
  return (list?.containers ?? []).flatMap(
    ({ framework_id, executor_id, container_id, resource_statistics: used = {} }) => {
      if (!framework_id || !executor_id) return [];
      const userSeconds = numberOf(used.cpus_user_time_secs);
      return {
        frameworkId: framework_id.value,
        executorId: executor_id.value,
        containerId: container_id.value,
        atSeconds: numberOf(used.timestamp),
        cpuSeconds: userSeconds === undefined ? undefined : userSeconds + (numberOf(used.cpus_system_time_secs) ?? 0),
        residentBytes: numberOf(used.mem_rss_bytes),
      };
    },
  );
}

function numberOf(value: Integer | undefined): number | undefined {
  return Number.isFinite(Number(value)) ? Number(value) : undefined;
}
