import type { Command } from 'commander';
import { addSettingFlags, type ServeFlags } from '../../server/settings/flags.js';
import { runUntilSignalled } from '../../server/signals.js';
import { withExamples } from '../format.js';

const SOURCES_HELP = `
Each flag is also a variable and a key of the file: --data-dir, PACELINE_DATA_DIR, dataDir.
A flag outranks a variable, which outranks the file. SIGHUP reads the file again.
SIGTERM stops the scheduler and leaves its tasks running.`;

export function addServeCommand(program: Command): void {
  const serve = program
    .command('serve')
    .description('run the scheduler')
    .option('--config <file>', 'settings in YAML or JSON (env: PACELINE_CONFIG)');
  addSettingFlags(serve).addHelpText('after', SOURCES_HELP);
  withExamples(serve, 'serve --master http://127.0.0.1:5050', 'serve --config /etc/paceline/paceline.yaml').action(
    (flags: ServeFlags) =>
      runUntilSignalled(async () => {
        const { startScheduler } = await import('../../server/scheduler.js');
        return startScheduler({ flags, env: process.env }, 'serve');
      }, 'reload'),
  );
}
