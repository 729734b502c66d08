// The keys of a job as a whole. Those in `policyKeys` resolve to its `JobPolicy`.
import { z } from 'zod';
import { constraintSchema } from '../constraints.js';
import { MAX_CONSTRAINTS, MAX_INSTANCES, MAX_NAME_LENGTH, MAX_PRIORITY, MAX_RETRIES } from '../limits.js';
import { after } from './after.js';
import { gang } from './gang.js';
import { JOB_KINDS, section, shown, type Key, type Written } from './key.js';
import { persistentVolumes } from './persistent-volumes.js';
import { DEFAULT_POOL, poolName } from './pool.js';
import { schedule } from './schedule.js';
import { shapeOf } from './shape.js';
import { readiness, readinessRequest } from './readiness.js';
import { container, healthCheck, httpProbe, NEEDS_PROBE, taskKeys } from './task.js';
import {
  countOrShare,
  duration,
  durationOrNever,
  jobName,
  positiveDuration,
  positiveDurationOrNever,
  sortedMap,
  text,
  wholeNumber,
  word,
} from './values.js';

export const headKeys = {
  name: shown(
    jobName,
    `Up to ${MAX_NAME_LENGTH} ASCII letters, digits, \`.\`, \`_\` and \`-\`. The first is a letter or digit.`,
    {
      required: true,
    },
  ),
  kind: shown(
    z.enum(JOB_KINDS),
    'A `service` is kept running. A `batch` job ends. A [`daemon`](daemons.md) is a service with one task on each agent.',
    { stored: 'service' },
  ),
  description: shown(text, 'A note for people.', { blankIsAbsent: true }),
  instances: shown(
    wholeNumber(0, MAX_INSTANCES),
    'How many copies of the task run, from 0 to 1,000,000. A daemon cannot have it.',
    {
      stored: 1,
      absent: 'the current count, or `1` for a new job',
    },
  ),
};

/** What a default can depend on. */
type Job = Written<typeof headKeys & typeof taskKeys> & {
  readonly retries?: number;
  readonly gang?: boolean | object;
  readonly replaceUnreachableAfter?: string;
  readonly persistentVolumes?: readonly object[];
};

/** Its instances stay on their agents, so an old task ends before the new one starts. */
const staysPut = ({ kind, persistentVolumes }: Job): boolean => kind === 'daemon' || !!persistentVolumes?.length;

const backoff = section({
  initial: shown(duration, 'The wait after the first failure.', { default: '1s' }),
  factor: shown(z.number('must be a number from 1 to 1000').min(1).max(1000), 'Multiplies each further wait.', {
    default: 2,
  }),
  max: shown(duration, 'The longest wait.', { default: '5m' }),
});

export const update = section({
  maxSurge: shown(countOrShare, 'How many extra tasks may run at a time.', {
    default: (job: Job) => (staysPut(job) ? 0 : 1),
    absent: '`1`, or `0` for a daemon or with `persistentVolumes`',
  }),
  maxUnavailable: shown(countOrShare, 'How many instances may be unavailable, for any cause.', {
    default: (job: Job) => (staysPut(job) ? 1 : 0),
    absent: '`0`, or `1` for a daemon or with `persistentVolumes`',
  }),
  minReady: shown(duration, 'How long a new task must stay ready before it counts.', { default: '1s' }),
  deadline: shown(positiveDuration, 'The update fails after this long without progress.', { default: '10m' }),
  maxFailures: shown(wholeNumber(1, MAX_INSTANCES), 'The update fails when this many new tasks have.', { default: 3 }),
  autoRollback: shown(z.boolean(), 'A failed update returns to the last version that was available in full.', {
    default: true,
  }),
  canary: shown(countOrShare, 'How many instances try a new version first, as [canaries](canaries.md).', {
    absent: 'none',
  }),
  autoPromote: shown(duration, 'Promote once all canaries have been available for this long.', { absent: 'never' }),
});

const disruption = section({
  maxUnavailable: shown(countOrShare, 'Nothing is preempted that would leave more instances down, for any cause.', {
    default: ({ kind, gang }: Job) => (kind === 'batch' || gang ? '100%' : 1),
    absent: '`1`, or no limit for a batch job or a gang',
  }),
  minRuntime: shown(duration, 'How long a task runs before it may be preempted.', { default: '0s' }),
});

const constraints = z.array(constraintSchema).max(MAX_CONSTRAINTS, `must number at most ${MAX_CONSTRAINTS}`);

export const policyKeys = {
  pool: shown(poolName, 'The [pool](teams.md#pools) that the job lives in. Moving it restarts nothing.', {
    default: DEFAULT_POOL,
    restarts: false,
  }),
  priority: shown(
    wholeNumber(-MAX_PRIORITY, MAX_PRIORITY),
    'Of the jobs of one pool, those with a higher priority are placed first.',
    {
      default: 0,
      restarts: false,
    },
  ),
  preemptible: shown(z.boolean(), 'Whether its tasks may be [preempted](preemption.md) to make room for other work.', {
    // A victim runs again, so by default only work that has been said to be safe to repeat is one.
    default: ({ kind, retries, replaceUnreachableAfter }: Job) =>
      kind === 'batch' && !!retries && replaceUnreachableAfter !== 'never',
    absent: '`true` for a batch job with `retries` and without `replaceUnreachableAfter: never`, else `false`',
    kinds: ['service', 'batch'],
    whyOnly: "a daemon's task has no other agent to go to",
    restarts: false,
  }),
  disruption: shown(disruption, 'What preemption may do to the job.', { default: {}, restarts: false }),
  role: shown(word, "Use only offers to this one of the scheduler's roles.", { absent: 'any', restarts: true }),
  placement: shown(z.enum(['pack', 'spread']), '`spread` prefers emptier agents, and `pack` prefers fuller ones.', {
    default: ({ kind }: Job) => (kind === 'batch' ? 'pack' : 'spread'),
    absent: '`spread`, or `pack` for a batch job',
    restarts: false,
  }),
  constraints: shown(
    constraints,
    'Rules for which agents the tasks may use. A change moves only the tasks that break it.',
    { default: [], restarts: false },
  ),
  after,
  gang,
  persistentVolumes,
  retries: shown(wholeNumber(0, MAX_RETRIES), `How often a failed instance runs again, up to ${MAX_RETRIES}.`, {
    default: 0,
    kinds: ['batch'],
    whyOnly: 'a service is always restarted',
    restarts: false,
  }),
  maxRunning: shown(
    wholeNumber(1, MAX_INSTANCES),
    'How many of its tasks may exist at a time. Lowering it kills none.',
    {
      absent: 'no limit',
      kinds: ['batch'],
      whyOnly: 'a service runs all its instances',
      restarts: false,
    },
  ),
  schedule: shown(schedule, 'Makes the job a template, of which each [firing](schedules.md) creates a batch job.', {
    kinds: ['batch'],
    whyOnly: 'a service runs all the time',
    restarts: false,
  }),
  backoff: shown(backoff, 'The wait before a failed instance starts again.', { default: {}, restarts: false }),
  update: shown(update, 'How the job moves to a new version.', {
    default: {},
    kinds: ['service', 'daemon'],
    restarts: false,
  }),
  scaleDown: shown(
    z.enum(['highest', 'least-ready']),
    'Which instances go first: those with the `highest` numbers, or the `least-ready`.',
    {
      default: 'highest',
      kinds: ['service'],
      restarts: false,
    },
  ),
  launchTimeout: shown(positiveDurationOrNever, 'How long a task may take to begin running before it is replaced.', {
    absent: "the scheduler's `--launch-timeout`",
    restarts: false,
  }),
  replaceUnreachableAfter: shown(durationOrNever, 'How long a task may be unreachable before it is replaced.', {
    // An unreachable task may still be running, and work without retries has not been said to be safe to repeat.
    default: (job: Job) => ((job.kind === 'service' && !staysPut(job)) || job.retries ? '30s' : 'never'),
    absent: '`30s`, or `never` with `persistentVolumes` and for a batch job without retries',
    kinds: ['service', 'batch'],
    whyOnly: "a daemon's task has no other agent to go to",
    restarts: false,
  }),
  killDelay: shown(duration, 'How long a task is out of the endpoints before it is killed.', {
    default: ({ kind, ports }: Job) => (kind !== 'batch' && ports?.length ? '2s' : '0s'),
    absent: '`2s`, or `0s` without ports',
    kinds: ['service', 'daemon'],
    restarts: false,
  }),
} satisfies Record<string, { restarts: boolean }>;

const inherited = (key: Key): Key => ({ ...key, required: undefined, stored: undefined, absent: "the job's" });
const partialProbe = {
  ...healthCheck.keys.http,
  schema: section({ ...httpProbe.keys, port: inherited(httpProbe.keys.port) }),
};
const partialCheck = z.union([section({ ...healthCheck.keys, http: partialProbe }), z.literal(false)], NEEDS_PROBE);
const partialRequest = {
  ...readiness.keys.http,
  schema: section({ ...readinessRequest.keys, port: inherited(readinessRequest.keys.port) }),
};
const partialReadiness = z.union([section({ ...readiness.keys, http: partialRequest }), z.literal(false)], NEEDS_PROBE);

const override = section({
  ...taskKeys,
  resources: inherited(taskKeys.resources),
  container: { ...taskKeys.container, schema: section({ ...container.keys, type: inherited(container.keys.type) }) },
  healthCheck: { ...taskKeys.healthCheck, schema: partialCheck },
  readiness: { ...taskKeys.readiness, schema: partialReadiness },
  replace: shown(z.array(z.enum(Object.keys(taskKeys))), 'Keys of which these instances take nothing from the job.'),
});

const instanceList = z
  .string()
  .regex(/^\d{1,7}(?:-\d{1,7})?(?:, ?\d{1,7}(?:-\d{1,7})?)*$/, 'must be instance numbers, such as 0 or 2-5,9');
const overrides = shown(
  sortedMap(instanceList, override),
  'Task keys that differ for instances such as `0` or `2-5,9`.',
  { kinds: ['service', 'batch'], whyOnly: "a daemon's instances come and go with the agents" },
);

export const jobSchema: z.ZodType<object> = section({ ...headKeys, ...taskKeys, ...policyKeys, overrides });
export const JOB = shapeOf(jobSchema);
