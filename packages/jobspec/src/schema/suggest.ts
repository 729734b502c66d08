// Guesses which key or word was meant.
import { valueAt } from '../plain-data.js';
import { formatPath, type Path } from '../problems.js';
import { jobJsonSchema } from './job.js';

/** What other schedulers call our fields, in lower case. */
const SYNONYMS = new Map(
  Object.entries({
    name: ['id'],
    kind: ['type'],
    instances: ['replicas', 'count', 'instancecount'],
    command: ['cmd', 'entrypoint', 'run', 'exec'],
    env: ['environment', 'variables', 'envname'],
    uris: ['fetch', 'artifacts'],
    cpus: ['cpu', 'cores', 'cpulimit'],
    mem: ['memory', 'ram', 'memlimitmb'],
    disk: ['disks', 'storage', 'disklimitmb'],
    gpus: ['gpu', 'gpulimit'],
    port: ['hostport'],
    healthCheck: ['health', 'livenessprobe'],
    update: ['upgradestrategy', 'strategy'],
    maxFailures: ['maxconsecutivefailures', 'consecutivefailures'],
    retries: ['maxretries', 'retry'],
    timeLimit: ['timeout', 'maxrunningtime'],
  }).flatMap(([ours, theirs]) => theirs.map((word) => [word, ours] as const)),
);

const plain = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');

/** The known word that is the same but for case, separators or another scheduler's habit. */
export function sameWord(word: string, known: readonly string[]): string | undefined {
  const given = plain(word);
  return known.find((each) => plain(each) === given) ?? known.find((each) => each === SYNONYMS.get(given));
}

export function nearestWord(word: string, known: readonly string[]): string | undefined {
  const given = plain(word);
  let best = sameWord(word, known);
  let fewest = best === undefined ? (given.length > 4 ? 3 : 2) : 0;
  for (const each of known) {
    if (Math.abs(each.length - given.length) >= fewest) continue;
    const edits = editsBetween(given, plain(each));
    if (edits < fewest) [best, fewest] = [each, edits];
  }
  return best;
}

/** Insertions, deletions, changes, and swaps of neighbours. */
function editsBetween(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number): number => (i === 0 || j === 0 ? i + j : (rows[i]?.[j] ?? Infinity));
  for (let i = 1; i <= a.length; i++) {
    const row: number[] = (rows[i] = []);
    for (let j = 1; j <= b.length; j++) {
      const changed = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped =
        i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      row[j] = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, changed, swapped);
    }
  }
  return at(a.length, b.length);
}

interface SchemaNode {
  readonly properties?: Readonly<Record<string, SchemaNode>>;
  readonly additionalProperties?: SchemaNode | false;
  readonly items?: SchemaNode;
  readonly anyOf?: readonly SchemaNode[];
}

let root: SchemaNode | undefined;

function mapAt(path: Path): SchemaNode | undefined {
  let node: SchemaNode | undefined = (root ??= jobJsonSchema());
  for (const key of path) {
    const field = valueAt(node?.properties, [key]) as SchemaNode | undefined;
    node = typeof key === 'number' ? node?.items : (field ?? (node?.additionalProperties || undefined));
    node = node?.anyOf?.find((branch) => branch.properties) ?? node;
  }
  return node;
}

export function keysAt(path: Path): string[] {
  return Object.keys(mapAt(path)?.properties ?? {});
}

/** For an unknown key in the map at this path: a key of that map, or the path of one a level down or at the top. */
export function likelyKey(path: Path, key: string): string | undefined {
  const known = keysAt(path);
  const here = sameWord(key, known);
  if (here !== undefined) return here;
  for (const child of known) {
    const below = sameWord(key, keysAt([...path, child]));
    if (below !== undefined) return formatPath([child, below]);
  }
  return nearestWord(key, known);
}
