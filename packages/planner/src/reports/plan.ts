import { countInRanges, rangesContain } from '@paceline/core';
import { diffJobs, type JobFile } from '@paceline/jobspec';
import { instanceNumbersFor } from '../jobs/scaling.js';
import { admitFile, draftVersion, judgeEdit, type Edit } from '../jobs/submission.js';
import type { Job } from '../model/job.js';
import type { Task } from '../model/task.js';
import type { Version } from '../model/version.js';
import type { State } from '../state.js';
import type { Plan, PlanOptions } from '../views.js';
import { counted } from './words.js';

type Moves = Plan['instances'];

const NOTHING = { start: 0, replace: 0, stop: 0, keep: 0 };

export function planFor(state: State, file: JobFile, options: PlanOptions = {}): Plan {
  const job = state.jobs.get(file.name);
  const spec = admitFile(state, job, file);
  if (!job) {
    const summary = `Creates it, with ${counted(spec.instances, 'instance')}.`;
    return {
      action: 'create',
      changes: [],
      instances: { ...NOTHING, start: spec.instances },
      summary,
      etag: undefined,
    };
  }

  // A blind plan is made from versions without secrets, so no part of it can tell whether a guess at one is right.
  const isBlind = options.secrets === 'ignored';
  const seen = (version: Version): Version => (isBlind ? version.redacted : version);
  const before = seen(job.target);
  const after = seen(draftVersion(job, spec));
  const edit = judgeEdit(job, before, after, options);
  const isReplaced = ({ seat, instance, isOfUnknownVersion }: Task): boolean => {
    const own = seat && seen(seat.version);
    if (!job.isService) return own?.hashFor(instance) !== after.hashFor(instance);
    return isOfUnknownVersion || own?.keyFor(instance) !== after.keyFor(instance);
  };
  const instances = countMoves(job, after, edit, isReplaced);
  const proviso = isBlind ? ' Environment values were not compared, which needs an admin token.' : '';
  return {
    action: edit.action,
    changes: diffJobs(before.spec, after.spec, { hideSecrets: options.secrets !== 'shown' }),
    instances,
    summary: summarise(job, after, edit, instances) + proviso,
    etag: job.etag,
  };
}

function countMoves(job: Job, target: Version, { action, rerun }: Edit, isReplaced: (task: Task) => boolean): Moves {
  const total = target.spec.instances;
  if (action === 'none') return { ...NOTHING, keep: total };
  const numbers = instanceNumbersFor(job, target);
  const kept = [...job.instances.values()].flatMap(({ tasks }) => tasks.find((task) => task.isKept) ?? []);
  if (rerun === 'all') return { ...NOTHING, start: total, stop: kept.length };

  const isRunning = job.record.goal === 'run';
  const countOpen = (ranges: typeof numbers): number => countInRanges(job.progress.survey(ranges).open);
  const wereOpen = isRunning ? countOpen(job.record.instanceNumbers) : 0;
  const areOpen = countOpen(numbers);
  const start = Math.max(0, areOpen - wereOpen) + (rerun ? job.progress.survey(numbers).failed : 0);
  let replace = 0;
  for (const { number, tasks } of job.isService || rerun ? job.instances.values() : []) {
    if (rangesContain(numbers, number) && tasks.some((task) => task.isKept && isReplaced(task))) replace++;
  }
  return { start, replace, stop: Math.max(0, wereOpen - areOpen), keep: Math.max(0, total - start - replace) };
}

function summarise(job: Job, target: Version, { action, cause }: Edit, moves: Moves): string {
  if (action === 'none') return 'The spec is unchanged.';
  if (action === 'run-again') {
    const kills = moves.stop > 0 ? `Kills ${counted(moves.stop, 'task')}. ` : '';
    return `${kills}Starts execution ${job.record.execution + 1}, with ${counted(moves.start, 'instance')}.`;
  }
  const { maxSurge, maxUnavailable, inPlaceWhenFull, surgesApart } = target.policy.update;
  const limits = job.isService ? `, with at most ${maxSurge} extra and ${maxUnavailable} unavailable at a time` : '';
  const surges = moves.replace > 0 && job.isService && maxSurge > 0;
  return [
    !cause && 'The spec is unchanged.',
    job.hasUnknownTasksToReplace && 'Some tasks were adopted after a restore, and their version is unknown.',
    moves.replace > 0 && `Replaces ${counted(moves.replace, 'instance')}${limits}.`,
    surges && surgesApart && target.common.writtenPaths.length > 0 && 'An extra task goes only to another host.',
    surges && inPlaceWhenFull && 'With no room for an extra task, one at a time is replaced in place.',
    moves.start > 0 && `Starts ${counted(moves.start, 'instance')}.`,
    moves.stop > 0 && `Stops ${counted(moves.stop, 'instance')}.`,
    moves.replace === 0 && 'Restarts nothing.',
    action === 'run-unfinished' && 'What has succeeded does not run again.',
  ]
    .filter(Boolean)
    .join(' ');
}
