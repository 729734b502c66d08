// Puts zod's issues into words.
import type { z } from 'zod';
import { MAX_PROBLEMS } from '../limits.js';
import { isMap, valueAt } from '../plain-data.js';
import { formatPath, KEY_LIST, type Fault, type Path } from '../problems.js';
import { UNFILLED } from '../text/variables.js';
import { nearestWord, sameWord } from '../words.js';
import type { Shape } from './shape.js';
import { keysAt, likelyKey } from './suggest.js';

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
};

const HOLDERS_OF_AMOUNTS: readonly unknown[] = ['resources', 'resourceLimits', 'reservation', 'limit'];

/** For fields that have no message of their own. */
export function defaultMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}`;
  if (issue.code !== 'invalid_value') return undefined;
  const choices = issue.values.map((value) => JSON.stringify(value));
  return choices.length > 2 ? `must be one of ${choices.join(', ')}` : `must be ${choices.join(' or ')}`;
}

/** `root` is the shape of a job, or of a pool. */
export function faultsOf(issues: readonly Issue[], written: unknown, root: Shape): Fault[] {
  const faults = issues.slice(0, MAX_PROBLEMS + 1).flatMap((issue) => describe(issue, issue.path, written, root));
  // A misspelt key is one mistake, though it also leaves the right key missing.
  const meant = new Set(faults.map(({ path, suggestion }) => formatPath([...path.slice(0, -1), suggestion ?? ''])));
  return faults.filter(({ path }) => valueAt(written, path) !== undefined || !meant.has(formatPath(path)));
}

function describe(issue: Issue, path: Path, written: unknown, root: Shape): Fault[] {
  if (issue.code === 'unrecognized_keys')
    return issue.keys.slice(0, MAX_PROBLEMS + 1).map((key) => unknownKey(root, path, key));
  if (issue.code === 'invalid_key') return [{ path, text: issue.issues[0]?.message ?? issue.message }];
  const resource = resourceMeantBy(path, written, root);
  if (resource !== undefined) return [{ path, text: 'is not a known resource', suggestion: resource }];
  const value = valueAt(written, path);
  if (value === UNFILLED) return [];
  const habit = habitBehind(path, value);
  if (habit) return [{ path, ...habit }];
  if (value === undefined) return [{ path, text: `is missing: it ${issue.message}` }];
  if (value === null) return [{ path, text: `has no value: it ${issue.message}` }];
  if (issue.code === 'invalid_union') {
    const meant = issue.errors.find((branch) => !branch.some(isOtherKindOfValue));
    if (meant)
      return meant
        .slice(0, MAX_PROBLEMS + 1)
        .flatMap((inner) => describe(inner, [...path, ...inner.path], written, root));
  }
  const choices = [issue, ...(issue.code === 'invalid_union' ? issue.errors.flat() : [])].flatMap((one) =>
    one.code === 'invalid_value' ? one.values.map(String) : [],
  );
  if (choices.length > 0 && typeof value === 'string') {
    return [{ path, text: issue.message, suggestion: nearestWord(value, choices) }];
  }
  return [{ path, text: issue.message }];
}

/** Explains a value that would be right in Kubernetes, in a template or in another country. */
function habitBehind(path: Path, value: unknown): Omit<Fault, 'path'> | undefined {
  const [parent, name] = path.slice(-2);
  if (value === null && (parent === 'env' || parent === 'labels') && typeof name === 'string') {
    return { text: 'has no value: for an empty text, write ""' };
  }
  if (!HOLDERS_OF_AMOUNTS.includes(parent)) return undefined;
  if (parent === 'resources' && (name === 'requests' || name === 'limits') && isMap(value)) {
    const place = name === 'limits' ? 'under resourceLimits' : 'directly under resources';
    return { text: `is a key of Kubernetes: write cpus and mem ${place}` };
  }
  // In `{ cpus: 0,5 }` the comma ends the value, and the 5 becomes a key.
  if (value === null ? /^\d/.test(String(name)) : typeof value === 'string' && /^\d+,\d/.test(value)) {
    return { text: 'comes from a number with a comma: write 0.5 for a half, and 1024 with no separator' };
  }
  if (name !== 'cpus' || typeof value !== 'string' || !/^\d{1,7}m$/.test(value)) return undefined;
  const suggestion = String(Number.parseInt(value, 10) / 1000);
  return { text: 'must be a number of CPUs, and not thousandths as in Kubernetes', suggestion };
}

/** In `memory: 1Gi` the name is the mistake: the value would be right under `mem`. */
function resourceMeantBy(path: Path, written: unknown, root: Shape): string | undefined {
  const [parent, name] = path.slice(-2);
  const isAmount = HOLDERS_OF_AMOUNTS.includes(parent) && typeof name === 'string';
  const meant = isAmount ? sameWord(name, keysAt(root, [String(parent)])) : undefined;
  return meant !== undefined && valueAt(written, [...path.slice(0, -1), meant]) === undefined ? meant : undefined;
}

function isOtherKindOfValue(issue: Issue): boolean {
  const { code, path } = issue;
  if (code === 'invalid_format' && issue.format === 'template_literal') return true;
  return path.length === 0 && (code === 'invalid_type' || code === 'invalid_value' || code === 'invalid_union');
}

function unknownKey(root: Shape, parent: Path, key: string): Fault {
  const path = [...parent, key];
  if (/^\/[/*]/.test(key)) return { path, text: 'starts with a comment that is not YAML: comments start with #' };
  const known = keysAt(root, parent);
  const atTop = parent.length > 0 && !sameWord(key, known) && keysAt(root, []).includes(key);
  if (atTop) return { path, text: 'is not a known key here: it belongs at the top level of the job' };
  const suggestion = likelyKey(root, parent, key);
  if (suggestion !== undefined) return { path, text: 'is not a known key', suggestion };
  return { path, text: `is not a known key. ${KEY_LIST}${known.join(', ')}` };
}
