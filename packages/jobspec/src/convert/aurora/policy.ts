// How Aurora places, retries, preempts and updates a job.
import { RE2JS } from 're2js';
import type { JobConstraint } from '../../constraints.js';
import type { JobSpec, JobUpdate } from '../../job-spec.js';
import { MAX_RETRIES } from '../../limits.js';
import { unlessEmpty } from '../../plain-data.js';
import { update } from '../../schema/job.js';
import { durationMs } from '../../units.js';
import { cappedRetries, ifSupported } from '../batch.js';
import { seconds } from '../common.js';
import type { Fields } from '../fields.js';

type Tier = Pick<JobSpec, 'preemptible' | 'revocable'>;
type Policy = Tier & Pick<JobSpec, 'priority' | 'constraints' | 'retries' | 'update' | 'replaceUnreachableAfter'>;

const TIERS = new Map<string, Tier>([
  ['preferred', { preemptible: false }],
  ['preemptible', { preemptible: true }],
  ['revocable', { preemptible: true, revocable: true }],
]);

export function convertPolicy(job: Fields, isService: boolean): Policy {
  const isProduction = job.flag('production');
  const tier = TIERS.get(job.text('tier') ?? (isProduction ? 'preferred' : 'preemptible'));
  if (!tier) job.unsupported('tier', `only the tiers ${[...TIERS.keys()].join(', ')} are known`);
  job.refuse('slaPolicy', 'a drain keeps to update.maxUnavailable, and to no policy of uptime');
  const constraints = job.map('constraints');
  job.skip(isService ? 'maxTaskFailures' : 'updateConfig');
  if (isService && !job.has('updateConfig'))
    job.note('update_config', "is missing, as it is from --raw and from the API, so Aurora's defaults are used");
  const priority = job.raw('priority');
  return {
    ...tier,
    // It can be negative.
    priority: (typeof priority === 'number' ? priority : job.number('priority')) || undefined,
    constraints: unlessEmpty(constraints.keys.flatMap((attribute) => convertConstraint(constraints, attribute))),
    ...(isService ? { update: convertUpdate(job.map('updateConfig')) } : { retries: convertRetries(job) }),
    replaceUnreachableAfter: job.has('partitionPolicy') ? convertPartitions(job.map('partitionPolicy')) : undefined,
  };
}

function convertConstraint(constraints: Fields, attribute: string): JobConstraint[] {
  const text = constraints.text(attribute) ?? '';
  if (attribute === 'dedicated') {
    constraints.unsupported(attribute, 'agents cannot be kept for one job. Reserve them for a role, and set "role"');
    return [];
  }
  // Aurora's agents have their host name as the attribute `host`.
  if (text.startsWith('limit:'))
    return ifSupported(
      [attribute === 'host' ? 'hostname' : attribute, 'MAX_PER', text.slice('limit:'.length).trim()],
      constraints,
      [attribute],
    );
  const isNegated = text.startsWith('!');
  const values = text.slice(isNegated ? 1 : 0).split(',');
  if (values.length === 1 && !isNegated) return ifSupported([attribute, 'IS', text], constraints, [attribute]);
  const pattern = values.map((value) => RE2JS.quote(value)).join('|');
  return ifSupported([attribute, isNegated ? 'UNLIKE' : 'LIKE', pattern], constraints, [attribute]);
}

function convertRetries(job: Fields): number | undefined {
  const key = 'maxTaskFailures';
  if (Number(job.raw(key)) !== -1) return cappedRetries((job.number(key) ?? 1) - 1, job, key);
  job.note(key, `became ${MAX_RETRIES} retries, which is the most that a job can have`);
  return MAX_RETRIES;
}

function convertPartitions(policy: Fields): string {
  const delay = seconds(policy.number('delaySecs') ?? 0);
  return policy.flag('reschedule') === false ? 'never' : delay;
}

function convertUpdate(config: Fields): JobUpdate {
  const strategy = config.map('updateStrategy');
  config.refuse('pulseIntervalSecs', 'an update does not wait for pulses');
  strategy.refuse('autopauseAfterBatch', 'an update does not pause between batches');
  config.leaveOut('waitForBatchCompletion', 'the next instance moves as soon as any has');
  config.leaveOut('slaAware', 'an update keeps to maxUnavailable');
  config.leaveOut('restartThreshold', '"launchTimeout" bounds how long a task may take to start');
  const sizes = strategy.texts('batchSizes').map(Number);
  if (sizes.length > 1) strategy.note('batchSizes', 'the first size is used throughout');
  const batchSizes = [sizes[0], strategy.number('batchSize'), config.number('batchSize')];
  const watchSeconds = config.number('watchSecs') ?? 45;
  const tolerated = (key: string): number => config.number(key) ?? 0;
  return {
    // Aurora stops an instance before it starts the new one.
    maxSurge: 0,
    maxUnavailable: batchSizes.find(Boolean) ?? 1,
    minReady: seconds(watchSeconds),
    deadline: 2000 * watchSeconds > durationMs(update.keys.deadline.default) ? seconds(2 * watchSeconds) : undefined,
    maxFailures: (tolerated('maxPerShardFailures') + 1) * (tolerated('maxTotalFailures') + 1),
    autoRollback: config.flag('rollbackOnFailure') === false ? false : undefined,
  };
}
