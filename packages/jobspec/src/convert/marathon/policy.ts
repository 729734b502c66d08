import { compileConstraint, constraintFault, OPERATOR_NAMES, type JobConstraint } from '../../constraints.js';
import type { JobSidecar, JobSpec, JobUpdate } from '../../job-spec.js';
import { isMap, unlessEmpty } from '../../plain-data.js';
import { update } from '../../schema/job.js';
import { shareOf } from '../../share.js';
import { durationMs, formatDuration } from '../../units.js';
import { seconds } from '../common.js';
import type { Fields } from '../fields.js';

type Policy = Pick<JobSpec, 'constraints' | 'backoff' | 'update' | 'scaleDown' | 'replaceUnreachableAfter'>;

/** The maps that say how an app or a pod is scheduled. An app has nearly all of it at its top. */
export interface Scheduling {
  /** Has `killSelection` and `unreachableStrategy`. */
  readonly policy: Fields;
  /** Has `constraints` and `acceptedResourceRoles`. */
  readonly placement: Fields;
  readonly upgrade: Fields;
  readonly backoff: readonly [holder: Fields, initialKey: string, maxKey: string];
}

interface Instances {
  readonly instances: number;
  /** The tasks of one instance. */
  readonly tasks: readonly Pick<JobSidecar, 'container' | 'healthCheck'>[];
  /** Whether they have persistent volumes. */
  readonly isResident: boolean;
}

export function convertPolicy(scheduling: Scheduling, { instances, tasks, isResident }: Instances): Policy {
  const { policy, placement, upgrade } = scheduling;
  const [backoff, initialKey, maxKey] = scheduling.backoff;
  const writesToHost = tasks.some(({ container }) =>
    container?.volumes?.some(({ mode, shared }) => mode === 'rw' && !shared),
  );
  if (policy.text('killSelection')?.toUpperCase() === 'OLDEST_FIRST') {
    const dropped = isResident ? 'the highest instances' : 'the youngest of the ready instances';
    policy.note('killSelection', `left out, as scaling down drops ${dropped}`);
  }
  const constraints = placement
    .list('constraints')
    .flatMap((given, index) => convertConstraint(placement, given, index));
  const limits = isResident
    ? convertResidentUpgrade(upgrade)
    : allowInPlace(convertUpgrade(upgrade, instances, writesToHost), constraints, upgrade);
  const common = {
    constraints: unlessEmpty(constraints),
    backoff: {
      initial: seconds(backoff.number(initialKey) ?? 1),
      factor: backoff.number('backoffFactor') ?? 1.15,
      max: seconds(backoff.number(maxKey) ?? 300),
    },
    update: unlessEmpty({ ...limits, deadline: deadlineFor(tasks) }),
  };
  if (!isResident) return { ...common, scaleDown: 'least-ready', replaceUnreachableAfter: convertUnreachable(policy) };
  if (policy.raw('unreachableStrategy') !== 'disabled')
    policy.leaveOut('unreachableStrategy', 'an instance with a volume waits for its agent');
  return common;
}

/** An app writes a constraint as a list, and a pod as a map. */
function wordsOf(given: unknown): unknown {
  if (!isMap(given)) return given;
  const { fieldName, operator, value, ...others } = given;
  return Object.keys(others).length > 0 ? undefined : [fieldName ?? '', operator ?? '', value ?? ''];
}

function convertConstraint(app: Fields, written: unknown, index: number): JobConstraint[] {
  const given = wordsOf(written);
  const at = ['constraints', index];
  const isWords = Array.isArray(given) && given.length <= 3 && !given.some((word) => typeof word === 'object');
  const [field = '', word = '', value = ''] = isWords ? given.map(String) : [];
  const operator = OPERATOR_NAMES.find((each) => each === word.toUpperCase());
  if (operator === undefined) {
    app.invalid(at, `must have a field, one of ${OPERATOR_NAMES.join(', ')}, and perhaps a value`);
    return [];
  }
  const isBare = value === '' || operator === 'UNIQUE' || (operator === 'GROUP_BY' && value === '0');
  const constraint: JobConstraint = isBare ? [field, operator] : [field, operator, value];
  const fault = constraintFault(constraint);
  if (fault === undefined) return [constraint];
  app.unsupported(at, `it ${fault}`);
  return [];
}

function shareAt(strategy: Fields, key: string, fallback: number): number {
  const share = strategy.number(key) ?? fallback;
  if (share > 1) strategy.invalid(key, 'must be from 0 to 1');
  return share;
}

function asPercentage(share: number): string | 0 {
  return share < 0.00001 ? 0 : `${Number((share * 100).toFixed(3))}%`;
}

/** An instance with a volume is updated in place, so at least one must stop. */
function convertResidentUpgrade(strategy: Fields): JobUpdate {
  strategy.leaveOut('maximumOverCapacity', 'an instance with a volume is updated in place');
  const maxUnavailable = asPercentage(1 - shareAt(strategy, 'minimumHealthCapacity', 0.5));
  if (maxUnavailable !== 0) return { maxUnavailable };
  strategy.note('minimumHealthCapacity', 'an update stops one instance at a time, as two tasks cannot share a volume');
  return {};
}

/** Shares stay shares where they can, so that they still hold after scaling. */
function convertUpgrade(strategy: Fields, instances: number, writesToHost: boolean): JobUpdate {
  const maxUnavailable = asPercentage(1 - shareAt(strategy, 'minimumHealthCapacity', 1));
  const surgeShare = asPercentage(shareAt(strategy, 'maximumOverCapacity', 1));
  // Marathon rounds a surge down and we round it up.
  const surge = shareOf(surgeShare, instances);
  const maxSurge = Number.isInteger(surge) ? surgeShare : Math.floor(surge);
  // With no room either way, Marathon surges by one.
  const hasNoRoom =
    maxSurge === 0 && (maxUnavailable === 0 || (instances > 0 && shareOf(maxUnavailable, instances) < 1));
  // A written surge would let an old and a new task share a directory, so only the app itself may ask for one.
  if (writesToHost && (hasNoRoom || !strategy.has('maximumOverCapacity'))) {
    // A written 0 would forbid every update of an app that is tied to one host.
    return maxUnavailable === 0 ? {} : { maxUnavailable };
  }
  return { maxSurge: hasNoRoom ? 1 : maxSurge, maxUnavailable };
}

/** Marathon does not count old tasks against UNIQUE or MAX_PER. We do, so with no other host one must stop first. */
function allowInPlace(limits: JobUpdate, constraints: readonly JobConstraint[], strategy: Fields): JobUpdate {
  const { maxUnavailable, ...others } = limits;
  if (maxUnavailable !== 0 || !constraints.some((each) => compileConstraint(each).kind === 'limit')) return limits;
  if (strategy.has('minimumHealthCapacity')) {
    strategy.note('minimumHealthCapacity', 'if the constraints leave no host for a new task, one old task stops first');
  }
  return others;
}

/** Marathon waits for ever. Ours must at least outlast a start that the health check allows. */
function deadlineFor(tasks: Instances['tasks']): string | undefined {
  const startsMs = tasks.map(({ healthCheck: check }) => {
    const parts = check ? [check.delay, check.gracePeriod, check.interval, check.timeout] : [];
    return parts.reduce((total, part) => total + durationMs(part ?? '0s'), 0);
  });
  const startMs = Math.max(0, ...startsMs);
  return startMs >= durationMs(update.keys.deadline.default) ? formatDuration(2 * startMs) : undefined;
}

function convertUnreachable(app: Fields): string | undefined {
  const given = app.raw('unreachableStrategy');
  if (given === undefined) return undefined;
  if (given === 'disabled') return 'never';
  const strategy = app.map('unreachableStrategy');
  const inactiveSeconds = strategy.number('inactiveAfterSeconds') ?? 0;
  if ((strategy.number('expungeAfterSeconds') ?? 0) > inactiveSeconds) {
    strategy.note('expungeAfterSeconds', 'left out, as a surplus task is killed whenever it returns');
  }
  return seconds(inactiveSeconds);
}
