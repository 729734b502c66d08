import { compileConstraint, constraintFault, OPERATOR_NAMES, type JobConstraint } from '../../constraints.js';
import type { JobHealthCheck, JobSpec, JobUpdate } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { update } from '../../schema/job.js';
import { shareOf } from '../../share.js';
import { durationMs, formatDuration } from '../../units.js';
import { seconds } from '../common.js';
import type { Fields } from '../fields.js';

type Policy = Pick<JobSpec, 'constraints' | 'backoff' | 'update' | 'scaleDown' | 'replaceUnreachableAfter'>;
type Task = Pick<JobSpec, 'instances' | 'container'> & { readonly healthCheck: JobHealthCheck | undefined };

export function convertPolicy(app: Fields, { instances, container, healthCheck }: Task): Policy {
  const writesToHost = container?.volumes?.some(({ mode }) => mode === 'rw') ?? false;
  if (app.text('killSelection')?.toUpperCase() === 'OLDEST_FIRST') {
    app.note('killSelection', 'left out, as scaling down drops the youngest of the ready instances');
  }
  const constraints = app.list('constraints').flatMap((given, index) => convertConstraint(app, given, index));
  const strategy = app.map('upgradeStrategy');
  return {
    constraints: unlessEmpty(constraints),
    backoff: {
      initial: seconds(app.number('backoffSeconds') ?? 1),
      factor: app.number('backoffFactor') ?? 1.15,
      max: seconds(app.number('maxLaunchDelaySeconds') ?? 300),
    },
    update: {
      ...allowInPlace(convertUpgrade(strategy, instances, writesToHost), constraints, strategy),
      deadline: deadlineFor(healthCheck),
    },
    scaleDown: 'least-ready',
    replaceUnreachableAfter: convertUnreachable(app),
  };
}

function convertConstraint(app: Fields, given: unknown, index: number): JobConstraint[] {
  const at = ['constraints', index];
  const isWords = Array.isArray(given) && given.length <= 3 && !given.some((word) => typeof word === 'object');
  const [field = '', word = '', value = ''] = isWords ? given.map(String) : [];
  const operator = OPERATOR_NAMES.find((each) => each === word.toUpperCase());
  if (operator === undefined) {
    app.invalid(at, `must be a list of a field, one of ${OPERATOR_NAMES.join(', ')}, and perhaps a value`);
    return [];
  }
  const isBare = value === '' || operator === 'UNIQUE' || (operator === 'GROUP_BY' && value === '0');
  const constraint: JobConstraint = isBare ? [field, operator] : [field, operator, value];
  const fault = constraintFault(constraint);
  if (fault === undefined) return [constraint];
  app.unsupported(at, `it ${fault}`);
  return [];
}

/** Shares stay shares where they can, so that they still hold after scaling. */
function convertUpgrade(strategy: Fields, instances: number, writesToHost: boolean): JobUpdate {
  const shareAt = (key: string): number => {
    const share = strategy.number(key) ?? 1;
    if (share > 1) strategy.invalid(key, 'must be from 0 to 1');
    return share;
  };
  const asPercentage = (share: number): string | 0 => (share < 0.00001 ? 0 : `${Number((share * 100).toFixed(3))}%`);
  const maxUnavailable = asPercentage(1 - shareAt('minimumHealthCapacity'));
  const surgeShare = asPercentage(shareAt('maximumOverCapacity'));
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
function deadlineFor(check: JobHealthCheck | undefined): string | undefined {
  const parts = [check?.delay, check?.gracePeriod, check?.interval, check?.timeout];
  const startMs = parts.reduce((total, part) => total + durationMs(part ?? '0s'), 0);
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
