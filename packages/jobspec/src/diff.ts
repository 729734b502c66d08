import type { JobSpec } from './job-spec.js';
import { isMap, valueAt } from './plain-data.js';
import { formatPath, type Path } from './problems.js';

/** A field that was added has no `before`, and one that was removed has no `after`. */
export interface JobChange {
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** Every field that differs. It is empty when the two are the same job. */
export function diffJobs(before: JobSpec, after: JobSpec): JobChange[] {
  return changesAt([], before, after);
}

function changesAt(path: Path, before: unknown, after: unknown): JobChange[] {
  const keys = innerKeys(before, after);
  if (keys) return keys.flatMap((key) => changesAt([...path, key], valueAt(before, [key]), valueAt(after, [key])));
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  return [{ path: formatPath(path), ...(before !== undefined && { before }), ...(after !== undefined && { after }) }];
}

/** Undefined for what reads best whole, such as a command's words. */
function innerKeys(before: unknown, after: unknown): PropertyKey[] | undefined {
  if (isMap(before) && isMap(after)) return [...new Set([...Object.keys(before), ...Object.keys(after)])];
  if (!Array.isArray(before) || !Array.isArray(after) || !(before.some(isMap) || after.some(isMap))) return undefined;
  return [...(before.length > after.length ? before : after).keys()];
}
