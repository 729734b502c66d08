// The `paceline` program. Commands load what is heavy only when they run, so that the clients start quickly.
import { Command, CommanderError } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { reportFailure } from './cli/errors.js';
import { EXIT, EXIT_CODES_HELP } from './cli/exit-codes.js';
import { withExamples } from './cli/help.js';

function createProgram(): Command {
  const program = new Command('paceline')
    .description('A high-throughput scheduler for Apache Mesos.')
    .version(manifest.version)
    // Or `--version` after a subcommand would be taken for the program's.
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();

  program.commandsGroup('Jobs:');
  // JOBS

  program.commandsGroup('Cluster:');
  // CLUSTER

  program.commandsGroup('Recovery:');
  // RECOVERY

  program.commandsGroup('Servers and tools:');
  // SERVERS
  program.helpCommand('help [command]', 'show the help of a command');

  withExamples(program, 'dev', 'run web.yaml --wait', 'status web', 'logs web --follow');
  return program.addHelpText('after', `\n${EXIT_CODES_HELP}`);
}

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? undefined : reportFailure(error));
});

try {
  await createProgram().parseAsync();
} catch (error) {
  // Commander has already said what was wrong.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else process.exitCode = reportFailure(error);
}
