// A Peloton job: a JobConfig of the first API, or the JobSpec of a stateless job.
import type { JobSpec } from '../../job-spec.js';
import { MAX_OVERRIDDEN_INSTANCES, MAX_RETRIES } from '../../limits.js';
import { unlessEmpty } from '../../plain-data.js';
import { jobNameOf, seconds, type Draft } from '../common.js';
import { Fields } from '../fields.js';
import { convertConstraint } from './constraints.js';
import { asDaemon } from './daemon.js';
import { layOut } from './layout.js';
import { convertPreemptible, convertSla } from './sla.js';
import { convertLabels, convertTask, type JobContext } from './task.js';

export type PoolFinder = (config: Fields) => string | undefined;

const KINDS = { BATCH: 'batch', SERVICE: 'service', DAEMON: 'daemon' } as const;

export function convertPeloton(value: unknown, findPool: PoolFinder): Draft {
  const root = new Fields(value);
  const config = unwrap(root);
  const source = config.text('name');
  const name = jobNameOf(source ?? '');
  if (name === '') config.invalid('name', 'must be given, with ASCII letters or digits in it');
  const converted = { pool: findPool(config), ...convertJob(config, name) };
  const job = converted.kind === 'daemon' ? asDaemon(converted, config) : converted;
  return { source: source ?? 'a job without a name', job, findings: root.finish() };
}

/** A request or a saved answer has the job inside, beside its id and status. */
function unwrap(fields: Fields): Fields {
  const inner = ['jobInfo', 'config', 'spec'].find((key) => fields.has(key));
  if (inner === undefined) return fields;
  fields.refuse('secrets', 'secrets are not supported');
  fields.skipAll();
  return unwrap(fields.map(inner));
}

function convertJob(config: Fields, name: string): JobSpec {
  const isPod = config.has('defaultSpec') || config.has('instanceSpec');
  const type = config.choice('type', { BATCH: 0, SERVICE: 1, DAEMON: 2 }) ?? (isPod ? 'SERVICE' : 'BATCH');
  config.skip('changeLog', 'revision');
  const kind = KINDS[type];
  const instances = config.number('instanceCount') ?? 0;
  if (instances === 0 && kind !== 'daemon')
    config.note('instanceCount', 'is 0 or missing, so nothing runs until the job is scaled');

  const sla = config.map('sla');
  const defaults = config.map(isPod ? 'defaultSpec' : 'defaultConfig');
  const context = {
    isPod,
    isService: kind !== 'batch',
    labels: jobLabels(config),
    revocable: revocableBy(config, defaults, isPod),
  };
  const task = convertTask(defaults, defaults, context);
  const perInstance = config.map(isPod ? 'instanceSpec' : 'instanceConfig');
  const byInstance = convertInstances(perInstance, defaults, context);
  const ownTasks = byInstance.size > 0 ? perInstance.keys.map((key) => perInstance.map(key)) : [];
  const placement = config.choice('placementStrategy', { PACK_HOST: 1, SPREAD_JOB: 2 });
  const retries = convertRetries(defaults.map('restartPolicy'), kind);
  const maxRunningSeconds = sla.number('maxRunningTime');
  return {
    name,
    kind,
    description: config.text('description'),
    instances,
    ...layOut(task, byInstance, instances, perInstance),
    timeLimit: maxRunningSeconds ? seconds(maxRunningSeconds) : undefined,
    placement: placement && (placement === 'PACK_HOST' ? 'pack' : 'spread'),
    constraints: unlessEmpty(convertConstraint(defaults.map('constraint'), task.labels ?? {})),
    retries,
    preemptible: convertPreemptible(sla, defaults, ownTasks, { kind, instances, retries }),
    ...convertSla(sla, { kind, instances }),
  };
}

/** Ownership has no field of its own here, so it is kept in labels. */
function jobLabels(config: Fields): Record<string, string> {
  const ownership = {
    owner: config.text('owner') ?? '',
    owningTeam: config.text('owningTeam') ?? '',
    ldapGroups: config.texts('ldapGroups').join(','),
  };
  return { ...Object.fromEntries(Object.entries(ownership).filter(([, text]) => text)), ...convertLabels(config) };
}

/** A stateless job's SLA decides for all its pods. In the first API each task decides. */
function revocableBy(config: Fields, defaults: Fields, isPod: boolean): boolean | undefined {
  const isRevocable = config.map('sla').flag('revocable') ?? false;
  if (isPod) return config.has('sla') ? isRevocable : undefined;
  if (isRevocable && !defaults.flag('revocable')) {
    config.map('sla').note('revocable', "left out, as Peloton goes by each task's own revocable");
  }
  return undefined;
}

function convertInstances(configs: Fields, defaults: Fields, context: JobContext): Parameters<typeof layOut>[1] {
  if (configs.keys.length > MAX_OVERRIDDEN_INSTANCES) {
    configs.skipAll();
    configs.invalid([], `must have at most ${MAX_OVERRIDDEN_INSTANCES} instances`);
    return new Map();
  }
  const tasks = configs.keys.map((key) => {
    if (!/^\d{1,6}$/.test(key)) configs.invalid(key, 'must be the number of an instance');
    const own = configs.map(key);
    for (const field of ['constraint', 'restartPolicy']) {
      const isSame = !own.has(field) || JSON.stringify(own.raw(field)) === JSON.stringify(defaults.raw(field));
      if (!isSame) own.unsupported(field, 'this cannot differ between the instances of a job');
    }
    return [Number(key), convertTask(own, defaults, context)] as const;
  });
  return new Map(tasks);
}

function convertRetries(policy: Fields, kind: JobSpec['kind']): number | undefined {
  const retries = policy.number('maxFailures') ?? 0;
  if (kind !== 'batch') policy.leaveOut('maxFailures', 'a service is always restarted');
  else if (retries > MAX_RETRIES) policy.unsupported('maxFailures', `an instance has at most ${MAX_RETRIES} retries`);
  return kind === 'batch' && retries > 0 ? Math.min(retries, MAX_RETRIES) : undefined;
}
