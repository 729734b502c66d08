// A Thermos task has processes, of which each starts once those before it in the task's constraints have succeeded.
import { quoted } from '../../problems.js';
import type { Fields } from '../fields.js';
import type { Templates } from './templates.js';

/** One command that runs them in turn, each in a Bash of its own as Thermos does. Undefined without processes. */
export function convertProcesses(task: Fields, templates: Templates, isService: boolean): string | undefined {
  task.skip('finalizationWait');
  const ordered = inOrder(task, task.maps('processes').filter(isKept));
  if ((task.number('maxFailures') ?? 1) !== 1)
    task.unsupported('maxFailures', 'a task fails as soon as one of its processes does');
  const steps = ordered.map((process, index) => {
    const isLast = index === ordered.length - 1;
    if (!process.uses('cmdline')) process.invalid('cmdline', 'is missing');
    if (process.flag('daemon') && !(isLast && isService))
      process.unsupported('daemon', "only a service's last process is started again when it ends");
    if ((process.number('maxFailures') ?? 1) !== 1)
      process.note('maxFailures', 'left out, as a process that fails ends its task, which is then started as a whole');
    process.skip('minDuration');
    process.leaveOut('resources', "Thermos goes by the task's");
    process.leaveOut('logger', "all output goes to the task's stdout and stderr");
    return `${isLast ? 'exec ' : ''}/bin/bash -c ${templates.word(process, 'cmdline')}`;
  });
  return steps.join(' &&\n') || undefined;
}

function isKept(process: Fields): boolean {
  process.skip('name');
  const [isFinal, isEphemeral] = [process.flag('final'), process.flag('ephemeral')];
  if (isFinal) process.unsupported('final', 'nothing runs after a task has failed or was killed');
  else if (isEphemeral) process.unsupported('ephemeral', 'a task has no process that runs beside the others');
  else return true;
  process.skipAll();
  return false;
}

function inOrder(task: Fields, processes: readonly Fields[]): Fields[] {
  const byName = new Map(task.maps('processes').map((process) => [process.text('name'), process]));
  const waits = new Map(processes.map((process) => [process, { count: 0, followers: [] as Fields[] }]));
  for (const constraint of task.maps('constraints')) {
    const names = constraint.texts('order');
    const unknown = names.find((name) => !byName.has(name));
    if (unknown !== undefined) constraint.invalid('order', `names ${quoted(unknown)}, which is none of the processes`);
    const chain = names.flatMap((name) => byName.get(name) ?? []).filter((process) => waits.has(process));
    chain.forEach((process, index) => {
      const [wait, before] = [waits.get(process), chain[index - 1]];
      if (!wait || !before) return;
      wait.count++;
      waits.get(before)?.followers.push(process);
    });
  }
  const ordered = processes.filter((process) => waits.get(process)?.count === 0);
  let isParallel = false;
  // The list grows as the processes in it release others.
  for (const [index, process] of ordered.entries()) {
    isParallel ||= ordered.length > index + 1;
    for (const follower of waits.get(process)?.followers ?? []) {
      const wait = waits.get(follower);
      if (wait && --wait.count === 0) ordered.push(follower);
    }
  }
  const isOneAtATime = task.number('maxConcurrency') === 1;
  if (ordered.length < processes.length) {
    task.invalid('constraints', 'their order has a cycle');
    return [...processes];
  }
  if (isParallel && !isOneAtATime)
    task.unsupported('processes', 'processes cannot run side by side. With --lossy, each waits for the one before');
  return ordered;
}
