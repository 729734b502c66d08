// Splits whole tasks into the job's fields and overrides. An override can change and add, but seldom take away.
import type { JobOverride, JobSpec, TaskFields } from '../../job-spec.js';
import { withWholeSections } from '../../merge.js';
import { unlessEmpty, valueAt, withoutUndefined } from '../../plain-data.js';
import type { PartialTask } from '../common.js';
import type { Fields } from '../fields.js';

type Range = [first: number, last: number];
type Layout = TaskFields & Pick<JobSpec, 'overrides'>;

/** What an override says to take the job's value away. */
const NOTHING: PartialTask = {
  uris: [],
  ports: [],
  sidecars: [],
  healthCheck: false,
  revocable: false,
  killGracePeriod: '30s',
};
const MERGED_MAPS = ['resources', 'env', 'labels'] as const;
const IRREMOVABLE = ['user', 'container', 'executor'] as const;

export function layOut(
  defaults: PartialTask,
  byInstance: ReadonlyMap<number, PartialTask>,
  instances: number,
  report: Fields,
): Layout {
  const numbers = [...byInstance.keys()].sort((a, b) => a - b);
  const tasks = numbers.map((instance) => byInstance.get(instance) ?? {});
  const rest = gapsBetween(numbers, instances);
  // Defaults that no instance uses may be incomplete.
  const isComplete = defaults.resources && (defaults.command ?? defaults.container?.image);
  const usual = isComplete || rest.length > 0 ? defaults : (tasks[0] ?? defaults);
  const base = sharedPart(usual, tasks);

  const groups = new Map<string, { override: JobOverride; ranges: Range[] }>();
  const add = (task: PartialTask, ranges: readonly Range[]): void => {
    const override = difference(base, task);
    if (!override || ranges.length === 0) return;
    const key = JSON.stringify(override);
    const group = groups.get(key) ?? { override, ranges: [] };
    groups.set(key, group);
    group.ranges.push(...ranges);
  };
  numbers.forEach((instance, index) => add(tasks[index] ?? {}, [[instance, instance]]));
  add(usual, rest);
  if (difference(base, usual)) {
    report.note([], 'some defaults moved into overrides, so instances that are added later do not get them');
  }
  const overrides = Object.fromEntries([...groups.values()].map(({ override, ranges }) => [keyOf(ranges), override]));
  return { ...base, resources: base.resources ?? {}, overrides: unlessEmpty(overrides) };
}

function gapsBetween(numbers: readonly number[], instances: number): Range[] {
  const bounds = [-1, ...numbers.filter((instance) => instance < instances), instances];
  const gaps = bounds.slice(1).map((bound, index): Range => [(bounds[index] ?? 0) + 1, bound - 1]);
  return gaps.filter(([first, last]) => first <= last);
}

function keyOf(ranges: readonly Range[]): string {
  const joined: Range[] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const previous = joined.at(-1);
    if (previous?.[1] === first - 1) previous[1] = last;
    else joined.push([first, last]);
  }
  return joined.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(',');
}

/** The usual task, without what some instance lacks and could not take away. */
function sharedPart(usual: PartialTask, tasks: readonly PartialTask[]): PartialTask {
  const allHave = (...path: string[]): boolean => tasks.every((task) => valueAt(task, path) !== undefined);
  const sharedKeys = (key: 'env' | 'labels'): Record<string, string> | undefined =>
    unlessEmpty(Object.fromEntries(Object.entries(usual[key] ?? {}).filter(([name]) => allHave(key, name))));
  const removed = IRREMOVABLE.filter((key) => !allHave(key)).map((key) => [key, undefined] as const);
  return { ...usual, env: sharedKeys('env'), labels: sharedKeys('labels'), ...Object.fromEntries(removed) };
}

function difference(base: PartialTask, task: PartialTask): JobOverride | undefined {
  const override: Record<string, unknown> = {};
  for (const key of Object.keys({ ...base, ...task }) as (keyof PartialTask)[]) {
    if (JSON.stringify(base[key]) !== JSON.stringify(task[key])) override[key] = task[key] ?? NOTHING[key];
  }
  if ('command' in override || 'args' in override) {
    Object.assign(override, task.command === undefined ? { args: task.args ?? [] } : { command: task.command });
  }
  for (const key of MERGED_MAPS) {
    const zeros = Object.keys(key === 'resources' ? (base.resources ?? {}) : {}).map((name) => [name, 0] as const);
    const wanted = Object.entries({ ...Object.fromEntries(zeros), ...task[key] });
    override[key] = unlessEmpty(
      Object.fromEntries(wanted.filter(([name, value]) => valueAt(base, [key, name]) !== value)),
    );
  }
  return unlessEmpty(override) && withWholeSections(base, withoutUndefined(override));
}
