// Two tasks that write one directory of a host, such as an old and a new database, can destroy what is in it.
import type { Node } from '../model/node.js';
import type { Task } from '../model/task.js';
import type { Template } from '../model/template.js';

function writesAlike({ seat }: Task, { writtenPaths }: Template): boolean {
  return seat?.template.writtenPaths.some((path) => writtenPaths.includes(path)) ?? false;
}

/** Whether a new task of the job must stay off the agent, for the sake of one that is, or may still be, there. */
export function wouldShareDirectory(node: Node, jobId: number, template: Template): boolean {
  if (template.writtenPaths.length === 0 && !template.surgesApart) return false;
  // An agent that has just returned makes offers before the fate of its tasks is known.
  for (const task of node.serviceTasks) {
    if (task.jobId === jobId && task.fate === 'in-doubt' && writesAlike(task, template)) return true;
  }
  if (!template.surgesApart) return false;
  for (const { serviceTasks } of node.onSameHost) {
    for (const task of serviceTasks) {
      if (task.jobId !== jobId || task.status.givenUp) continue;
      if (task.seat?.instance.isSurging || writesAlike(task, template)) return true;
    }
  }
  return false;
}
