// An app waits for the apps and groups that it depends on, and for those that any group around it depends on.
import { posix } from 'node:path';
import { MAX_PARENTS } from '../../schema/after.js';
import { jobNameOf } from '../common.js';
import type { Fields } from '../fields.js';

/** The ids that a dependency may mean, with the likeliest first. */
export type Dependency = readonly [string, ...string[]];

/** The ids of the apps that each id stands for: an app for itself, and a group for all that are below it. */
export type AppsById = ReadonlyMap<string, readonly string[]>;

export function indexApps(ids: readonly string[]): AppsById {
  const apps = new Map<string, string[]>();
  for (const id of ids) {
    for (let at = id; at !== '/'; at = posix.dirname(at)) if (!apps.get(at)?.push(id)) apps.set(at, [id]);
  }
  return apps;
}

/** Some versions of Marathon start a relative path at the app's own id, and others at its group. */
export function dependenciesOf(holder: Fields, id: string): Dependency[] {
  return holder.texts('dependencies').map((path) => {
    const [fromOwn, fromGroup] = [posix.resolve(id, path), posix.resolve(id, '..', path)];
    return path.startsWith('..') ? [fromOwn, fromGroup] : [fromGroup, fromOwn];
  });
}

export function convertDependencies(
  app: Fields,
  id: string,
  dependencies: readonly Dependency[],
  apps: AppsById,
): string[] {
  const parents = new Set<string>();
  for (const meanings of dependencies) {
    const meant = meanings.find((each) => apps.has(each)) ?? meanings[0];
    if (!apps.has(meant)) {
      const remedy = 'If it is a group, convert it together with this app';
      app.note(
        'dependencies',
        `${meant} is not among these apps, so the job waits for a job ${jobNameOf(meant)}. ${remedy}`,
      );
    }
    // One beyond the limit shows that it is passed, and one may be the app itself.
    for (const parent of (apps.get(meant) ?? [meant]).slice(0, MAX_PARENTS + 2))
      if (parent !== id) parents.add(jobNameOf(parent));
  }
  if (parents.size > MAX_PARENTS)
    app.unsupported(
      'dependencies',
      `a job can wait for at most ${MAX_PARENTS} others. Name only the apps that it needs`,
    );
  return [...parents].slice(0, MAX_PARENTS);
}
