import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '@paceline/mesos/errors';
import { TraceError } from './errors.js';
import { readText, tryJson } from './files.js';
import { TRACE_FORMAT } from './format.js';
import { importRecording } from './importers/mesos-recording.js';
import { importOpenb, openbListIn, type OpenbList } from './importers/openb.js';
import { checkVersion, readEvents } from './reader.js';
import { Findings, type Trace } from './trace.js';

const HEAD_BYTES = 64 * 1024;
const TABLE_FILE = /\.(csv|tsv)(\.gz)?$/i;
const FORMATS =
  'Give a trace from `paceline serve --record`, a Mesos recording in JSON Lines, or the node and pod lists of openb.';

interface KnownFile {
  readonly path: string;
  readonly kind: 'paceline' | 'mesos' | OpenbList | undefined;
}

/** Tells the format from the contents. Of openb's two lists, one that is not named is looked for beside the other. */
export async function openTrace(paths: readonly string[]): Promise<Trace> {
  const files: KnownFile[] = [];
  for (const path of paths) files.push(...((await isFolder(path)) ? await listsIn(path) : [await identify(path)]));
  const stranger = files.find(({ kind }) => !kind);
  const [first] = files;
  if (stranger || !first) {
    const problem = stranger ? `${stranger.path} is not a trace` : `${paths.join(', ')} holds no openb lists`;
    throw new TraceError('unknown-format', `${problem}. ${FORMATS}`);
  }
  if (files.every(({ kind }) => kind === 'node' || kind === 'pod')) {
    const folder = dirname(first.path);
    const [nodes, pods] = [await theList('node', files, folder), await theList('pod', files, folder)];
    const events = await importOpenb(nodes, pods);
    return { files: [nodes, pods], events };
  }
  if (files.length > 1) throw new TraceError('unknown-format', 'Replay one trace at a time. Only openb has two files.');
  const { path, kind } = first;
  return kind === 'paceline'
    ? { files: [path], events: (findings) => readEvents(path, findings) }
    : { files: [path], events: (findings) => importRecording(path, findings) };
}

async function isFolder(path: string): Promise<boolean> {
  const stats = await stat(path).catch((error: unknown) => {
    throw new TraceError('unreadable', `Cannot read ${path}: ${messageOf(error)}.`);
  });
  if (stats.isFile() || stats.isDirectory()) return stats.isDirectory();
  throw new TraceError('unreadable', `${path} is not a file. A trace is read more than once, so save it first.`);
}

async function identify(path: string): Promise<KnownFile> {
  const head = (await readText(path, HEAD_BYTES, new Findings())).text.trimStart();
  if (head === '') throw new TraceError('unknown-format', `${path} is empty, or damaged from its start. ${FORMATS}`);
  if (!head.startsWith('{')) return { path, kind: openbListIn(head) };
  const firstLine = head.split('\n', 1)[0] ?? '';
  const header = tryJson(firstLine) as { format?: unknown; version?: unknown } | undefined;
  if (header?.format !== TRACE_FORMAT) {
    // The first line of a recording can be longer than the head, so it is not parsed.
    return { path, kind: /"(call|event|operator|note|znodes)"\s*:/.test(firstLine) ? 'mesos' : undefined };
  }
  checkVersion(path, header.version);
  return { path, kind: 'paceline' };
}

async function listsIn(folder: string): Promise<KnownFile[]> {
  const lists: KnownFile[] = [];
  for (const name of (await readdir(folder)).filter((entry) => TABLE_FILE.test(entry)).sort()) {
    // A neighbour that cannot be read is no concern of this replay.
    const file = await identify(join(folder, name)).catch(() => undefined);
    if (file?.kind === 'node' || file?.kind === 'pod') lists.push(file);
  }
  return lists;
}

async function theList(list: OpenbList, given: readonly KnownFile[], folder: string): Promise<string> {
  const pool = given.some(({ kind }) => kind === list) ? given : await listsIn(folder);
  const [path, ...others] = pool.filter(({ kind }) => kind === list).map((file) => file.path);
  if (path && others.length === 0) return path;
  const problem = path
    ? `There are several ${list} lists: ${[path, ...others].slice(0, 5).join(', ')}.`
    : `openb needs a ${list} list too, and there is none in ${folder}.`;
  throw new TraceError('unknown-format', `${problem} Name one node list and one pod list: replay NODES.csv PODS.csv`);
}
