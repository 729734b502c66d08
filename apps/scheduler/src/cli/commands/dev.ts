import { Option, type Command } from 'commander';
import { addSettingFlags } from '../../server/settings/flags.js';
import { SETTINGS, type GivenSettings, type SettingName } from '../../server/settings/table.js';
import { runUntilSignalled } from '../../server/signals.js';
import { withExamples } from '../format.js';

const DESCRIPTION = `Run the scheduler and a fake Mesos master, whose three agents run commands on this machine, as you.
Logs are text and the state is temporary, unless --log-format or --data-dir says otherwise.`;

function isOffered(name: SettingName): boolean {
  return SETTINGS[name].group !== 'Reaching Mesos' && !['store', 'lease', 'held', 'controlSocket'].includes(name);
}

export function addDevCommand(program: Command): void {
  const dev = program
    .command('dev')
    .summary('run the scheduler on a fake cluster that really runs commands')
    .description(DESCRIPTION)
    .addOption(new Option('--example', 'run an example job and show its output').conflicts(['tokensFile', 'tlsCert']));
  addSettingFlags(dev, isOffered, { dataDir: 'a temporary one', logFormat: 'text', role: '*,stateful' });
  withExamples(dev, 'dev --example', 'dev --listen 8471 --data-dir state').action(
    ({ example = false, ...flags }: GivenSettings & { readonly example?: boolean }) =>
      // A terminal that closes sends SIGHUP, and must take the tasks with it.
      runUntilSignalled(async () => (await import('../dev/dev.js')).startDev(flags, example), 'stop'),
  );
}
