// A Metronome job, as it is submitted or as `GET /v1/jobs` lists it.
import type { ConstraintOperator, JobConstraint } from '../../constraints.js';
import type { JobSpec } from '../../job-spec.js';
import { MAX_RETRIES } from '../../limits.js';
import { unlessEmpty } from '../../plain-data.js';
import { ifSupported, NEEDS_NAME, templateNameOf, type Schedule } from '../batch.js';
import { onlyFirst, secondsAboveZero, type Draft } from '../common.js';
import { Fields } from '../fields.js';
import { convertRun } from './run.js';

type Timing = Pick<JobSpec, 'instances' | 'schedule' | 'after'>;

const OVERLAPS = { ALLOW: 'allow', FORBID: 'skip', REPLACE: 'replace' } as const;
const OPERATORS: Readonly<Record<string, ConstraintOperator>> = { EQ: 'IS', IS: 'IS', LIKE: 'LIKE', UNLIKE: 'UNLIKE' };
const DEFAULT_DEADLINE_SECONDS = 900;

export function convertMetronome(value: unknown): Draft {
  const fields = new Fields(value ?? 'nothing');
  const id = fields.text('id');
  const name = templateNameOf(id ?? '');
  if (name === '') fields.invalid('id', NEEDS_NAME);
  const source = id ?? 'a job without an id';
  if (!fields.has('run')) {
    fields.skipAll();
    fields.invalid('run', 'is missing: it says what a Metronome job runs');
    return { source, findings: fields.finish() };
  }
  fields.skip('activeRuns', 'history', 'historySummary');
  const run = fields.map('run');
  const job: JobSpec = {
    name,
    kind: 'batch',
    description: fields.text('description'),
    ...convertRun(run, id ?? '', fields.textMap('labels')),
    constraints: unlessEmpty(run.map('placement').maps('constraints').flatMap(convertConstraint)),
    ...convertRestart(run.map('restart')),
    ...convertTiming(fields),
  };
  return { source, job, findings: fields.finish() };
}

function convertTiming(job: Fields): Timing {
  const after = unlessEmpty(job.maps('dependencies').map((parent) => templateNameOf(parent.text('id') ?? '')));
  const given = onlyFirst(job.maps('schedules'), 'a job has one schedule. Give each further one a copy of the job');
  if (given) {
    const isEnabled = given.flag('enabled') ?? true;
    if (!isEnabled) given.note('enabled', 'became 0 instances, so nothing runs until the job is scaled to 1');
    return { instances: isEnabled ? 1 : 0, schedule: convertSchedule(given), after };
  }
  if (!after && !job.has('schedules')) {
    const remedy = 'Metronome lists them only for GET /v1/jobs?embed=schedules';
    job.note('schedules', `is missing, so the job fires only by "paceline trigger". ${remedy}`);
  }
  return { instances: 1, schedule: { on: after ? 'after' : 'trigger', overlap: 'allow' }, after };
}

function convertSchedule(schedule: Fields): Schedule {
  schedule.skip('id', 'nextRunAt');
  return {
    cron: convertCron(schedule),
    timeZone: schedule.text('timezone'),
    overlap: OVERLAPS[schedule.choice('concurrencyPolicy', { ALLOW: 1, FORBID: 2, REPLACE: 3 }) ?? 'ALLOW'],
    deadline: secondsAboveZero(schedule.number('startingDeadlineSeconds') ?? DEFAULT_DEADLINE_SECONDS),
  };
}

function convertCron(schedule: Fields): string {
  const parts = (schedule.text('cron') ?? '').trim().split(/\s+/);
  const [, , day = '*', , weekday = '*', year = '*'] = parts;
  const isAny = (part: string): boolean => /^(?:\*|\?|\*\/1)$/.test(part);
  if (parts.length < 5 || parts.length > 6) schedule.invalid('cron', 'must have five fields, such as "30 2 * * *"');
  if (!isAny(year)) schedule.unsupported('cron', 'a pattern cannot name years');
  const fields = parts.slice(0, 5).map((part) => (isAny(part) ? '*' : part));
  // Metronome fires when both match. Here either is enough, unless the weekday starts with "+".
  if (!isAny(day) && !isAny(weekday)) fields[4] = `+${weekday}`;
  return fields.join(' ');
}

function convertRestart(restart: Fields): Pick<JobSpec, 'retries' | 'preemptible'> {
  const deadlineSeconds = restart.number('activeDeadlineSeconds');
  if (restart.choice('policy', { NEVER: 1, ON_FAILURE: 2 }) !== 'ON_FAILURE') return {};
  restart.note('policy', `became ${MAX_RETRIES} retries, which is the most that a job can have`);
  if (deadlineSeconds) restart.note('activeDeadlineSeconds', 'left out, as retries are bounded by their count alone');
  // Retries would make it preemptible by default, and Metronome preempts nothing.
  return { retries: MAX_RETRIES, preemptible: false };
}

function convertConstraint(constraint: Fields): JobConstraint[] {
  const [field = '', value] = [constraint.text('attribute'), constraint.text('value')];
  const operator = OPERATORS[constraint.text('operator')?.toUpperCase() ?? ''];
  if (!operator) constraint.invalid('operator', `must be ${Object.keys(OPERATORS).join(' or ')}`);
  else if (value === undefined) constraint.note([], 'left out, as Metronome ignores a constraint without a value');
  else return ifSupported([field, operator, value], constraint, []);
  return [];
}
