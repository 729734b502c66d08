import { countInRanges, rangesContain } from '@paceline/core';
import { diffJobs, type JobSpec } from '@paceline/jobspec';
import { checkSubmission, differsBeyondCount } from '../jobs/changes.js';
import { instanceNumbersFor } from '../jobs/scaling.js';
import type { Job } from '../model/job.js';
import { Version } from '../model/version.js';
import type { State } from '../state.js';
import type { Plan } from '../views.js';
import { counted } from './words.js';

const NOTHING = { start: 0, replace: 0, stop: 0, keep: 0 };

export function planFor(state: State, spec: JobSpec): Plan {
  const job = state.jobs.get(spec.name);
  checkSubmission(state, job, spec);
  const all = counted(spec.instances, 'instance');
  const instances = { ...NOTHING, start: spec.instances };
  if (!job) return { action: 'create', changes: [], instances, summary: `Creates it, with ${all}.`, etag: undefined };

  const common = { changes: diffJobs(job.spec, spec), etag: job.etag };
  const isUpdate = differsBeyondCount(job.spec, spec);
  if (isUpdate && job.isFinished) {
    const summary = `Starts execution ${job.record.execution + 1}, with ${all}.`;
    return { ...common, action: 'run-again', instances, summary };
  }
  if (!isUpdate && spec.instances === job.spec.instances) {
    const summary = `The spec is unchanged.${whatRunningDoes(job)}`;
    return { ...common, action: 'none', instances: { ...NOTHING, keep: spec.instances }, summary };
  }
  if (job.isFinished) {
    const again = `\`paceline run\` would start execution ${job.record.execution + 1}, with ${all}.`;
    const summary = `${again} \`paceline scale\` would run only the instances that are new.`;
    return {
      ...common,
      action: 'scale',
      instances: countMoves(job, new Version({ ...job.target.record, spec })),
      summary,
    };
  }
  const target = new Version({ ...job.target.record, spec });
  const moves = countMoves(job, target);
  const action = !isUpdate ? 'scale' : job.isService && !target.runsLike(job.target) ? 'roll-out' : 'update';
  return { ...common, action, instances: moves, summary: summarise(job, target, action, moves) };
}

function whatRunningDoes(job: Job): string {
  if (job.isFinished) return ` \`paceline run\` would start execution ${job.record.execution + 1}.`;
  return job.record.goal === 'stop' ? ' `paceline run` would resume the job.' : '';
}

function countMoves(job: Job, target: Version): Plan['instances'] {
  const numbers = instanceNumbersFor(job, target);
  const after = countInRanges(numbers);
  const before = job.record.goal === 'run' ? job.spec.instances : job.counts.succeeded + job.counts.failed;
  let replace = 0;
  for (const { number, tasks } of job.isService ? job.instances.values() : []) {
    const { key } = target.templateFor(number);
    const isOutdated = tasks.some((task) => task.isKept && task.seat?.template.key !== key);
    if (isOutdated && rangesContain(numbers, number)) replace++;
  }
  const stay = Math.min(before, after);
  return { start: after - stay, replace, stop: before - stay, keep: Math.max(0, stay - replace) };
}

function summarise(job: Job, target: Version, action: Plan['action'], moves: Plan['instances']): string {
  const { maxSurge, maxUnavailable, inPlaceWhenFull } = target.policy.update;
  const limits = `with at most ${maxSurge} extra and ${maxUnavailable} unavailable at a time`;
  return [
    moves.replace > 0 && `Replaces ${counted(moves.replace, 'instance')}, ${limits}.`,
    moves.replace > 0 && inPlaceWhenFull && 'With no room for an extra task, one at a time is replaced in place.',
    moves.start > 0 && `Starts ${counted(moves.start, 'instance')}.`,
    moves.stop > 0 && `Stops ${counted(moves.stop, 'instance')}.`,
    moves.replace === 0 && 'Restarts nothing.',
    action === 'update' && !job.isService && 'Tasks that start from now on use the new spec.',
  ]
    .filter(Boolean)
    .join(' ');
}
