import type { JobSpec } from './job-spec.js';
import { isMap, valueAt } from './plain-data.js';
import { formatPath, type Path } from './problems.js';
import { redactJob } from './redact.js';

/** A field that was added has no `before`, and one that was removed has no `after`. */
export interface JobChange {
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** Every field that differs. It is empty when the two are the same job. Hidden secrets are still compared. */
export function diffJobs(before: JobSpec, after: JobSpec, { hideSecrets = false } = {}): JobChange[] {
  const shown = [before, after].map((spec) => (hideSecrets ? redactJob(spec) : spec));
  return changedPaths([], before, after).map((path) => {
    const [was, is] = shown.map((spec) => valueAt(spec, path));
    return {
      path: formatPath(path),
      ...(was !== undefined && { before: was }),
      ...(is !== undefined && { after: is }),
    };
  });
}

function changedPaths(path: Path, before: unknown, after: unknown): Path[] {
  const keys = innerKeys(before, after);
  if (keys) return keys.flatMap((key) => changedPaths([...path, key], valueAt(before, [key]), valueAt(after, [key])));
  return JSON.stringify(before) === JSON.stringify(after) ? [] : [path];
}

/** Undefined for what reads best whole, such as a command's words. */
function innerKeys(before: unknown, after: unknown): PropertyKey[] | undefined {
  if (isMap(before) && isMap(after)) return [...new Set([...Object.keys(before), ...Object.keys(after)])];
  if (!Array.isArray(before) || !Array.isArray(after) || !(before.some(isMap) || after.some(isMap))) return undefined;
  return [...(before.length > after.length ? before : after).keys()];
}
