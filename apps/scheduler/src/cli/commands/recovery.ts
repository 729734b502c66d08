// pause, resume, and what waits for an operator after a partition or a restore.
import type { BareRouteName, RecoveryView } from '@paceline/api';
import type { Command } from 'commander';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fields, section, table, withExamples } from '../format.js';

const RESTORE_TEXTS = {
  waiting: 'restored, and not subscribed',
  held: 'older than the cluster, and held: it neither launches nor kills',
};

export function addRecoveryCommands(program: Command): void {
  clientCommand(program, 'pause', 'launch nothing until resumed; running tasks stay').action(
    change('pauseLaunches', 'Launches are paused. "paceline resume" lets them go on.'),
  );
  clientCommand(program, 'resume', 'launch again').action(change('resumeLaunches', 'Launches go on.'));

  const recovery = program.command('recovery').description('see and confirm what waits after a partition or a restore');
  withExamples(recovery, 'recovery status', 'recovery confirm');
  clientCommand(recovery, 'status', 'show what waits, and what confirming would do', { isDefault: true }).action(
    showRecovery,
  );
  const subscribes = 'let a restored store subscribe, which disconnects any other scheduler of its framework';
  const subscribed = 'Subscribing, held. "paceline recovery status" shows what would change.';
  clientCommand(recovery, 'subscribe', subscribes).action(change('subscribeRestored', subscribed));
  clientCommand(recovery, 'confirm', 'end the hold, and let paused kills and replacements go ahead').action(
    change('confirmRecovery', 'Confirmed. Whatever was held back goes ahead.'),
  );
}

function change(route: BareRouteName, message: string): (options: ClientOptions) => Promise<void> {
  return async (options) => show(options, await connect(options).call(route), () => [message]);
}

async function showRecovery(options: ClientOptions): Promise<void> {
  const view = await connect(options).call('getRecovery');
  show(options, view, () => recoveryLines(view));
}

function recoveryLines(view: RecoveryView): string[] {
  const { restore, unknownTasks, tasksInDoubt, wouldChange } = view;
  const changes = table(wouldChange, [
    ['JOB', (row) => row.job],
    ['LAUNCH', (row) => row.launch],
    ['KILL', (row) => row.kill],
  ]);
  return [
    ...fields({
      Store: restore && RESTORE_TEXTS[restore],
      Launches: view.launchesPaused ? 'paused' : 'not paused',
      'Unreconciled tasks': view.unreconciled,
      'Adopted tasks': restore && view.adopted,
      'Unknown tasks': `${unknownTasks.count}${unknownTasks.paused ? '; their kills are paused' : ''}`,
      'Tasks in doubt': `${tasksInDoubt.count}${tasksInDoubt.paused ? '; their replacements are paused' : ''}`,
    }),
    ...section('Unknown tasks', sampleLines(unknownTasks)),
    ...section('Tasks in doubt', sampleLines(tasksInDoubt)),
    ...section('Confirming would', wouldChange.length === 0 ? [] : changes),
    '',
    nextStep(view),
  ];
}

function sampleLines({ count, sample }: RecoveryView['unknownTasks']): string[] {
  return count > sample.length ? [...sample, `and ${count - sample.length} more`] : [...sample];
}

function nextStep({ restore, unknownTasks, tasksInDoubt }: RecoveryView): string {
  if (restore === 'waiting') return 'If no other scheduler runs this framework: "paceline recovery subscribe".';
  if (restore === 'held' || unknownTasks.paused || tasksInDoubt.paused) {
    return 'If the store and the master are the right ones: "paceline recovery confirm".';
  }
  return 'Nothing waits for confirmation.';
}
