import { z } from 'zod';
import { constraintFault, OPERATORS } from '../constraints.js';
import type { JobConstraint, JobSpec } from '../job-spec.js';
import { MAX_CONSTRAINTS, MAX_INSTANCES, MAX_NAME_LENGTH, MAX_RETRIES } from '../limits.js';
import { INSTANCE_LIST } from '../overrides.js';
import { A_DURATION } from '../units.js';
import { override, taskShape } from './task.js';
import { countOrShare, duration, positiveDuration, sortedMap, text, wholeNumber, word } from './values.js';

/** Keys that a file may have at its top and that mean nothing: an editor's schema, and homes for YAML anchors. */
export const IGNORED_KEY = /^(\$schema$|x-)/;

const name = z
  .string()
  .max(MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters`)
  .regex(/^[A-Za-z0-9][\w.-]*$/, 'must be ASCII letters, digits, ".", "_" and "-", and start with a letter or digit');

const constraint = z
  .tuple(
    [word, z.enum(OPERATORS), z.union([text, z.number()], 'must be text or a number').optional()],
    'must be a list such as [hostname, UNIQUE] or [rack, MAX_PER, 2]',
  )
  .transform((given, context): JobConstraint => {
    const fault = constraintFault(given);
    if (fault !== undefined) context.addIssue(fault);
    const [field, operator, value] = given;
    if (value === undefined) return [field, operator];
    return [field, operator, operator === 'MAX_PER' || operator === 'GROUP_BY' ? Number(value) : String(value)];
  });

const backoff = z.strictObject({
  initial: duration.optional().describe('Default: 1s.'),
  factor: z.number('must be a number from 1 to 1000').min(1).max(1000).optional().describe('Default: 2.'),
  max: duration.optional().describe('Default: 5m.'),
});

const update = z.strictObject({
  maxSurge: countOrShare.optional().describe('Extra tasks during an update. Default: 1.'),
  maxUnavailable: countOrShare.optional().describe('Instances that may be down. Default: 0, or 1 if there is no room.'),
  minReady: duration.optional().describe('How long a new task must stay ready before it counts. Default: 1s.'),
  deadline: positiveDuration.optional().describe('The update fails after this long without progress. Default: 10m.'),
  maxFailures: wholeNumber(1, MAX_INSTANCES).optional().describe('Failed new tasks that fail the update. Default: 3.'),
  autoRollback: z.boolean().optional().describe('Return to the last good version on failure. Default: true.'),
});

const instanceList = z.string().regex(INSTANCE_LIST, 'must be instance numbers, such as 0 or 2-5,9');

export const jobSchema = z.strictObject({
  name: name.describe('Unique in the scheduler, and the start of every task id.'),
  kind: z.enum(['service', 'batch']).default('service').describe('A service is kept running. A batch job ends.'),
  description: text.optional(),
  instances: wholeNumber(0, MAX_INSTANCES).default(1).describe("Default: the job's current count, or 1 for a new job."),
  ...taskShape,
  priority: wholeNumber(-1_000_000, 1_000_000).optional().describe('Higher is placed first. Default: 0.'),
  role: word.optional().describe("Use only offers made to this role. Default: any of the scheduler's."),
  placement: z.enum(['pack', 'spread']).optional().describe('Default: spread for a service, pack for a batch job.'),
  constraints: z.array(constraint).max(MAX_CONSTRAINTS, `must number at most ${MAX_CONSTRAINTS}`).optional(),
  retries: wholeNumber(0, MAX_RETRIES).optional().describe('How often a failed batch instance runs again. Default: 0.'),
  backoff: backoff.optional().describe('The wait before a failed instance starts again.'),
  update: update.optional().describe('How a service moves to a new version.'),
  replaceUnreachableAfter: z
    .union([z.literal('never'), duration], `must be "never", or ${A_DURATION}`)
    .optional()
    .describe(
      'How long a task may be unreachable before it is replaced. Default: 30s, or never for a batch job without retries.',
    ),
  killDelay: duration.optional().describe('From leaving the endpoints to the kill. Default: 2s with ports.'),
  overrides: sortedMap(instanceList, override)
    .optional()
    .describe('Fields that differ for some instances, by instance numbers such as 0 or 2-5,9.'),
});

/** Gives each override's container its `type`: that of the container that it merges with, or else Docker. */
export function withContainerTypes(job: Partial<z.output<typeof jobSchema>>): Partial<JobSpec> {
  const { overrides, ...common } = job;
  if (!overrides) return common;
  const typed = Object.entries(overrides).map(([key, { container, ...own }]) => {
    if (!container) return [key, own] as const;
    const inherited = own.replace?.includes('container') ? undefined : job.container?.type;
    const { type = inherited ?? 'docker', ...rest } = container;
    return [key, { ...overrides[key], container: { type, ...rest } }] as const;
  });
  return { ...job, overrides: Object.fromEntries(typed) };
}

/** The JSON Schema of a job file, for editors. Rules that span fields are checked only by `validateJob`. */
export function jobJsonSchema(): Record<string, unknown> {
  const { $schema, ...schema } = z.toJSONSchema(jobSchema, { io: 'input', target: 'draft-7' });
  return { $schema, title: 'Paceline job', ...schema, patternProperties: { [IGNORED_KEY.source]: {} } };
}
