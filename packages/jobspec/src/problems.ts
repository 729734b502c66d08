import { MAX_PROBLEMS } from './limits.js';

export type Path = readonly PropertyKey[];

export interface Position {
  readonly line: number;
  readonly column: number;
}

/** One fault in a job file. */
export interface JobProblem extends Partial<Position> {
  /** Stands by itself: the place, what is wrong, and the remedy. */
  readonly message: string;
  /** Such as `ports[0].name`. Empty for the file as a whole. */
  readonly path: string;
  /** The key or word that was probably meant. */
  readonly suggestion?: string;
}

/** A problem before its place in a file is known. `text` continues a sentence that starts with the path. */
export interface Fault {
  readonly path: Path;
  readonly text: string;
  readonly suggestion?: string;
}

/** Holds every problem that was found, up to a hundred. */
export class JobSpecError extends Error {
  override readonly name = 'JobSpecError';
  readonly code = 'invalid-job';
  readonly problems: readonly JobProblem[];

  constructor(problems: readonly JobProblem[]) {
    const kept = problems.toSorted(byPosition).slice(0, MAX_PROBLEMS).map(keyListsOnce());
    const more = problems.length > kept.length ? ['There are more problems after these.'] : [];
    super([...kept.map(({ message }) => message), ...more].join('\n'));
    this.problems = kept;
  }
}

/** Starts the last sentence of a problem with an unknown key. */
export const KEY_LIST = 'The keys here are ';

/** For `map`. It takes the list of known keys off each problem, if an earlier one had the same list. */
export function keyListsOnce(): (problem: JobProblem) => JobProblem {
  const said = new Set<string>();
  return (problem) => {
    const at = problem.message.lastIndexOf(`. ${KEY_LIST}`);
    if (at < 0 || said.size < said.add(problem.message.slice(at)).size) return problem;
    return { ...problem, message: problem.message.slice(0, at + 1) };
  };
}

function byPosition(a: JobProblem, b: JobProblem): number {
  return (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0);
}

const MAX_SHOWN_LENGTH = 80;

/** A user's word, short and on one line. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text);
}

export function formatPath(path: Path): string {
  const parts = path.map((key) => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    return /^[\w$-]{1,80}$/.test(key) ? `.${key}` : `[${quoted(key)}]`;
  });
  return parts.join('').replace(/^\./, '');
}

export function problemOf({ path, text, suggestion }: Fault, position?: Position, whole = 'job'): JobProblem {
  const shownPath = formatPath(path);
  const hint = suggestion === undefined ? '' : ` Did you mean "${suggestion}"?`;
  const problem = fileProblem(`${shownPath || `The ${whole}`} ${text}.${hint}`, position);
  return { ...problem, path: shownPath, ...(suggestion !== undefined && { suggestion }) };
}

/** The sentence, after its place if that is known. */
export function fileProblem(sentence: string, position?: Position): JobProblem {
  const place = position ? `line ${position.line}, column ${position.column}: ` : '';
  return { message: place + sentence, path: '', ...position };
}

export function fileError(sentence: string, position?: Position): JobSpecError {
  return new JobSpecError([fileProblem(sentence, position)]);
}
