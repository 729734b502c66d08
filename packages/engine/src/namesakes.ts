// A store without a framework id registers a new framework. If the store is merely the wrong one, or was emptied,
// that would run every job a second time beside the first.
import { reportTrouble, type Context } from './context.js';
import { isRefusal } from './master-errors.js';
import { FatalError } from './reports.js';

/** Why the store must not subscribe, if it must not. Rejects while the master cannot tell yet. */
export async function findNamesake(context: Context, mayBeOurs: boolean): Promise<FatalError | undefined> {
  try {
    return await askMaster(context, mayBeOurs);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    reportTrouble(context, 'frameworks', error);
    return undefined;
  }
}

/** With `mayBeOurs`, an earlier leader of this store may have subscribed, and died or frozen before storing the id. */
async function askMaster({ operator, settings }: Context, mayBeOurs: boolean): Promise<FatalError | undefined> {
  const name = settings.frameworkName;
  const isRecovering = ((await operator.getAgents()).recovered_agents ?? []).length > 0;
  const namesakes = ((await operator.getFrameworks()).frameworks ?? []).filter((it) => it.framework_info.name === name);
  const connected = mayBeOurs ? undefined : namesakes.find((framework) => framework.connected);
  if (connected) return namesakeError(name, connected.framework_info.id?.value, 'is connected');
  if (namesakes.length > 0) {
    const { tasks, pending_tasks, unreachable_tasks } = await operator.getTasks();
    const ids = new Set(namesakes.map(({ framework_info }) => framework_info.id?.value));
    const task = [tasks, pending_tasks, unreachable_tasks].flat().find((it) => it && ids.has(it.framework_id.value));
    if (task) return namesakeError(name, task.framework_id.value, 'has live tasks');
  }
  if (!isRecovering) return undefined;
  throw new Error(`This store is new, and waits until the master's agents have returned and said what they run.`);
}

function namesakeError(name: string, frameworkId: string | undefined = '', state: string): FatalError {
  const cause = `Mesos already has a framework named ${name} (${frameworkId}), which ${state}, but this store is new or was emptied.`;
  const remedies = [
    'Start the scheduler on the store of that framework, with --data-dir or --store, or restore a backup of it.',
    `If that store is lost, run \`paceline framework set-id ${frameworkId}\`.`,
    'To run a second scheduler on purpose, give it another --framework-name.',
  ];
  return new FatalError('framework-exists', [cause, ...remedies].join(' '));
}
