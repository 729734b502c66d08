// Repairs of the stored framework id. They go to the store itself, since a scheduler with a bad id does not run.
import type { StoredState, Write } from '@paceline/planner';
import { counted } from '@paceline/text';
import { InvalidArgumentError, type Command } from 'commander';
import { UserError } from '../../common/errors.js';
import { localUserName } from '../../common/local-user.js';
import { show } from '../../common/output.js';
import { fields, withExamples } from '../format.js';
import { withLease, withStore, withStoreFlags, type StoreAccess, type StoreFlags } from '../store/store-flags.js';

interface FrameworkOptions extends StoreFlags {
  readonly json?: boolean;
  readonly yes?: boolean;
}

export function addFrameworkCommands(program: Command): void {
  const framework = program.command('framework').description('show or repair the stored Mesos framework id');
  const subcommand = (name: string, description: string): Command =>
    withStoreFlags(framework.command(name)).description(description).option('--json', 'print JSON');

  subcommand('show', 'show the stored id').action(showFramework);
  subcommand('set-id', 'subscribe under this id from now on; stop every scheduler first')
    .argument('<id>', 'as the Mesos master lists it', parseFrameworkId)
    .action(setFrameworkId);
  subcommand('reset', 'register as a new framework and start the tasks again; stop every scheduler first')
    .option('--yes', 'go ahead although the store has tasks that have not ended')
    .action(resetFramework);
  withExamples(framework, 'framework show', 'framework reset --yes --data-dir /var/lib/paceline');
}

/** Mesos uses the id as the name of a directory. */
function parseFrameworkId(text: string): string {
  if (/^[!-~]{1,255}$/.test(text) && !/[/\\]|^\.{1,2}$/.test(text)) return text;
  throw new InvalidArgumentError('Give the id as the master lists it: no spaces or slashes, 255 characters at most.');
}

async function showFramework(options: FrameworkOptions): Promise<void> {
  const { scheduler, jobs, tasks } = await withStore(options, 'read', (store) => store.load());
  const { frameworkId, restore } = scheduler ?? {};
  show(options, { frameworkId, jobs: jobs.length, liveTasks: tasks.length, restore }, () =>
    fields({ Framework: frameworkId ?? 'none', Jobs: jobs.length, 'Live tasks': tasks.length, Restore: restore }),
  );
}

async function setFrameworkId(frameworkId: string, options: FrameworkOptions): Promise<void> {
  const { setFrameworkIdWrites } = await import('@paceline/planner');
  const before = await change(options, 'create', (stored) => setFrameworkIdWrites(stored, frameworkId, Date.now()));
  const previousId = before.scheduler?.frameworkId;
  show(options, { frameworkId, previousId }, () => [
    `The framework id is now ${frameworkId}${previousId === undefined ? '' : `, in place of ${previousId}`}.`,
  ]);
}

async function resetFramework(options: FrameworkOptions): Promise<void> {
  const { resetFrameworkWrites } = await import('@paceline/planner');
  const before = await change(options, 'write', (stored) => {
    const { tasks } = stored;
    if (tasks.length > 0 && !options.yes) {
      throw new UserError(
        `The store has ${counted(tasks.length, 'task')} that a new framework would start again. ` +
          'If Mesos has removed the framework, they are dead: add --yes. If it has not, they would run twice.',
      );
    }
    return resetFrameworkWrites(stored, Date.now());
  });
  const previousId = before.scheduler?.frameworkId;
  show(options, { previousId, lostTasks: before.tasks.length }, () => [
    `Forgot ${previousId === undefined ? 'the framework' : `framework ${previousId}`}, ` +
      `and marked ${counted(before.tasks.length, 'task')} as lost.`,
    'The next "paceline serve" registers a new framework and carries on with the same jobs.',
  ]);
}

/** Commits under the lease, and returns the state from before. */
function change(flags: StoreFlags, access: StoreAccess, decide: (state: StoredState) => Write[]): Promise<StoredState> {
  return withStore(flags, access, (store) =>
    withLease(store, async () => {
      const state = await store.load();
      const { recordedRepair } = await import('@paceline/planner');
      const author = { actor: localUserName(), address: 'local' };
      await store.commit(recordedRepair(state, decide(state), author, Date.now()));
      return state;
    }),
  );
}
