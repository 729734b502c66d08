// The `paceline` program. Commands load what is heavy only when they run, so that the clients start quickly.
import { Command, CommanderError, Help } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { surviveClosedOutput } from './cli/closed-output.js';
import { reportFailure } from './cli/report-failure.js';
import { EXIT, EXIT_CODES_HELP } from './common/exit-codes.js';
import { withExamples } from './cli/help.js';
import { addAgentCommands } from './cli/commands/agents.js';
import { addBackupCommands } from './cli/commands/backup.js';
import { addChangeJobCommands } from './cli/commands/change-job.js';
import { addConvertCommand } from './cli/commands/convert.js';
import { addDevCommand } from './cli/commands/dev.js';
import { addFakeMasterCommand } from './cli/commands/fake-master.js';
import { addFleetCommands } from './cli/commands/fleet.js';
import { addFrameworkCommands } from './cli/commands/framework.js';
import { addInspectJobCommands } from './cli/commands/inspect-job.js';
import { addLogsCommand } from './cli/commands/logs.js';
import { addRecoveryCommands } from './cli/commands/recovery.js';
import { addServeCommand } from './cli/commands/serve.js';
import { addRunCommands } from './cli/commands/run.js';
import { addStatusCommand } from './cli/commands/status.js';
import { addWatchCommands } from './cli/commands/watch.js';

function createProgram(): Command {
  const program = new Command('paceline')
    .description('A high-throughput scheduler for Apache Mesos.')
    .version(manifest.version)
    // Or `--version` after a subcommand would be taken for the program's.
    .enablePositionalOptions()
    // Nearly every command has options, and saying so leaves the list no room for what they do.
    .configureHelp({ subcommandTerm: (command) => new Help().subcommandTerm(command).replace(' [options]', '') })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();

  program.commandsGroup('Jobs:');
  addRunCommands(program);
  addStatusCommand(program);
  addInspectJobCommands(program);
  addLogsCommand(program);
  addChangeJobCommands(program);

  program.commandsGroup('Cluster:');
  addAgentCommands(program);
  addWatchCommands(program);
  addFleetCommands(program);

  program.commandsGroup('Recovery:');
  addRecoveryCommands(program);
  addBackupCommands(program);
  addFrameworkCommands(program);

  program.commandsGroup('Servers and tools:');
  addServeCommand(program);
  addDevCommand(program);
  addConvertCommand(program);
  addFakeMasterCommand(program);

  program.helpCommand('help [command]', 'show the help of a command');

  withExamples(program, 'dev', 'run web.yaml --wait', 'status web', 'logs web --follow');
  return program.addHelpText('after', `\n${EXIT_CODES_HELP}`);
}

try {
  const program = createProgram();
  surviveClosedOutput(program);
  await program.parseAsync();
} catch (error) {
  // Commander has already said what was wrong.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else process.exitCode = reportFailure(error);
}
