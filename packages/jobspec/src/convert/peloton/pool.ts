// One of Peloton's resource pools: a ResourcePoolConfig, or the ResourcePoolInfo that holds one.
import { isMap, unlessEmpty } from '../../plain-data.js';
import type { PoolSpec } from '../../pool-spec.js';
import { plainKey, Fields } from '../fields.js';

/** Its name in Paceline depends on the other pools, so it has none yet. */
export interface PoolDraft {
  readonly id: string | undefined;
  readonly ownName: string;
  /** Such as `/eng/ml`. Only a saved answer has it. */
  readonly path: string | undefined;
  readonly parentId: string | undefined;
  readonly keys: Omit<PoolSpec, 'name'>;
  readonly config: Fields;
}

export const ROOT_ID = 'root';

const RESOURCES = new Map([
  ['cpu', 'cpus'],
  ['memory', 'mem'],
  ['disk', 'disk'],
  ['gpu', 'gpus'],
]);
const ANSWER_KEYS = ['resourcepools', 'poolinfo', 'childpools'];
const CONFIG_KEYS = ['policy', 'controllerlimit', 'slacklimit', 'parent', 'owningteam', 'ldapgroups'];
const JOB_KEYS = ['defaultconfig', 'defaultspec', 'instanceconfig', 'instancespec', 'instancecount', 'sla'];

function entriesOf(value: unknown): Map<string, unknown> {
  return new Map(Object.entries(isMap(value) ? value : {}).map(([key, item]) => [plainKey(key), item]));
}

function isConfig(value: unknown): boolean {
  const entries = entriesOf(value);
  const hasAny = (keys: readonly string[]): boolean => keys.some((key) => entries.has(key));
  return (Array.isArray(entries.get('resources')) || hasAny(CONFIG_KEYS)) && !hasAny(JOB_KEYS);
}

/** The pools that a document holds, without the root of the tree. Undefined if it is about something else. */
export function convertResourcePools(value: unknown): PoolDraft[] | undefined {
  const entries = entriesOf(value);
  const isOne = isConfig(entries.get('config') ?? value);
  if (!isOne && !ANSWER_KEYS.some((key) => entries.has(key))) return undefined;
  const items = isOne ? [value] : ANSWER_KEYS.flatMap((key) => entries.get(key) ?? []);
  return items.map(convertPool).filter(({ id, path }) => id !== ROOT_ID && path !== '/');
}

function convertPool(value: unknown): PoolDraft {
  const outer = new Fields(value);
  const config = outer.has('config') ? outer.map('config') : outer;
  if (config !== outer) outer.skip('children', 'usage');
  config.skip('changeLog');
  config.choice('policy', { PRIORITYFIFO: 1 });
  config.leaveOut('controllerLimit', 'there are no controller tasks');
  config.leaveOut('slackLimit', "revocable tasks have no limit of their own, and count toward the pool's");
  for (const key of ['owningTeam', 'ldapGroups']) config.leaveOut(key, 'a team gets its access from a team token');
  const parentIds = [referenceIn(config, 'parent'), referenceIn(outer, 'parent')];
  return {
    id: referenceIn(outer, 'id'),
    ownName: config.text('name') ?? '',
    path: referenceIn(outer, 'path'),
    parentId: parentIds.find(Boolean),
    keys: { description: config.text('description'), ...convertResources(config) },
    config,
  };
}

/** An id or a path, which Peloton writes as `{ value: … }`. */
export function referenceIn(fields: Fields, key: string): string | undefined {
  return isMap(fields.raw(key)) ? fields.map(key).text('value') : fields.text(key);
}

function convertResources(config: Fields): Pick<PoolSpec, 'reservation' | 'limit' | 'share'> {
  const reservation: Record<string, number> = {};
  const limit: Record<string, number> = {};
  const shares = new Map<string, number>();
  for (const entry of config.maps('resources')) {
    const resource = RESOURCES.get(entry.text('kind')?.toLowerCase() ?? '');
    if (resource === undefined || resource in limit) {
      entry.invalid('kind', 'must be cpu, memory, disk or gpu, and each of them only once');
      entry.skipAll();
      continue;
    }
    const [reserved, most = 0, share] = ['reservation', 'limit', 'share'].map((key) => entry.number(key));
    limit[resource] = most;
    if (reserved) reservation[resource] = reserved;
    if (share && most > 0) shares.set(resource, share);
    if (most === 0 && (resource === 'cpus' || resource === 'mem'))
      entry.note('limit', 'is 0 or missing, so no task can start in the pool until you raise it');
    if (entry.choice('type', { ELASTIC: 1, STATIC: 2 }) === 'STATIC')
      entry.note('type', 'STATIC is left out, as an idle reservation is always lent. Preemption can reclaim it');
  }
  const unlisted = [...RESOURCES].filter(([, resource]) => !(resource in limit)).map(([kind]) => kind);
  if (unlisted.length > 0)
    config.note('resources', `has no ${unlisted.join(' or ')}. Peloton gives none of that, but here it has no limit`);
  const share = shares.get('cpus') ?? [...shares.values()][0];
  if (new Set(shares.values()).size > 1)
    config.note('resources', `the shares differ, and a pool has only one, so it is ${share ?? 1} for all resources`);
  return { reservation: unlessEmpty(reservation), limit: unlessEmpty(limit), share };
}
