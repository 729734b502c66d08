// Guesses which word was meant.
import { distance } from 'fastest-levenshtein';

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
    readiness: ['ready', 'readinesscheck', 'readinesschecks', 'readinessprobe'],
    update: ['upgradestrategy', 'strategy'],
    maxFailures: ['maxconsecutivefailures', 'consecutivefailures'],
    after: ['dependson', 'dependencies', 'depends', 'parents', 'needs', 'requires'],
    retries: ['maxretries', 'retry'],
    maxRunning: ['parallelism', 'concurrency', 'maximumrunninginstances'],
    preemptible: ['preemptable', 'evictable', 'interruptible', 'spot'],
    disruption: ['disruptionbudget', 'pdb'],
    pool: ['respool', 'resourcepool', 'queue'],
    limit: ['quota', 'max'],
    reservation: ['guarantee', 'reserved', 'min'],
    share: ['weight'],
    resourceLimits: ['limits'],
    timeLimit: ['timeout', 'maxrunningtime'],
  }).flatMap(([ours, theirs]) => theirs.map((word) => [word, ours] as const)),
);

const plain = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');

/** The known word that is the same but for case, separators or another scheduler's habit. */
export function sameWord(word: string, known: readonly string[]): string | undefined {
  const given = plain(word);
  return known.find((each) => plain(each) === given) ?? known.find((each) => each === SYNONYMS.get(given));
}

/** The known word that was most likely meant, if any is near enough. */
export function nearestWord(word: string, known: readonly string[]): string | undefined {
  const given = plain(word);
  const within = (edits: number): string | undefined =>
    known.find((each) => Math.abs(each.length - given.length) <= edits && isWithin(edits, given, plain(each)));
  return sameWord(word, known) ?? within(1) ?? (given.length > 4 ? within(2) : undefined);
}

/** The known word that is the same but for a swap of two neighbours. */
export function swappedWord(word: string, known: readonly string[]): string | undefined {
  const given = plain(word);
  return known.find((each) => swapsOf(each).includes(given));
}

/** A swap of neighbours is one slip of the fingers, though `distance` counts two. */
function isWithin(edits: number, given: string, meant: string): boolean {
  const apart = distance(given, meant);
  if (apart <= edits) return true;
  return apart <= 2 * edits && swapsOf(given).some((swapped) => isWithin(edits - 1, swapped, meant));
}

function swapsOf(word: string): string[] {
  return Array.from(
    { length: word.length - 1 },
    (_, at) => word.slice(0, at) + word.charAt(at + 1) + word.charAt(at) + word.slice(at + 2),
  );
}
