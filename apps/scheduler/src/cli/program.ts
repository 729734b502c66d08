// The commands of `paceline`. They load what is heavy only when they run, so that the clients start quickly.
import { Command, CommanderError, Help } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { EXIT, EXIT_CODES_HELP } from '../common/errors.js';
import { addAgentCommands } from './commands/agents.js';
import { addAuditCommands } from './commands/audit.js';
import { addBackupCommands } from './commands/backup.js';
import { addChangeJobCommands } from './commands/change-job.js';
import { addCompletionCommands } from './commands/completion.js';
import { addContextCommands } from './commands/context.js';
import { addConvertCommand } from './commands/convert.js';
import { addDevCommand } from './commands/dev.js';
import { addFakeMasterCommand } from './commands/fake-master.js';
import { addFleetCommands } from './commands/fleet.js';
import { addFrameworkCommands } from './commands/framework.js';
import { addInspectJobCommands } from './commands/inspect-job.js';
import { addLogsCommand } from './commands/logs.js';
import { addPoolCommands } from './commands/pools.js';
import { addRecoveryCommands } from './commands/recovery.js';
import { addRunCommands } from './commands/run.js';
import { addSchedulersCommand } from './commands/schedulers.js';
import { addSecretCommands } from './commands/secrets.js';
import { addServeCommand } from './commands/serve.js';
import { addStatusCommand } from './commands/status.js';
import { addTriggerCommand } from './commands/trigger.js';
import { addValidateCommand } from './commands/validate.js';
import { addVolumeCommands } from './commands/volumes.js';
import { addWatchCommands } from './commands/watch.js';
import { withExamples } from './format.js';
import { reportFailure } from './report-failure.js';

export function createProgram(): Command {
  const program = withoutCompletion();
  addCompletionCommands(program, withoutCompletion);
  return program;
}

function withoutCompletion(): Command {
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
  addValidateCommand(program);
  addStatusCommand(program);
  addInspectJobCommands(program);
  addLogsCommand(program);
  addChangeJobCommands(program);
  addTriggerCommand(program);

  program.commandsGroup('Cluster:');
  addSchedulersCommand(program);
  addAgentCommands(program);
  addPoolCommands(program);
  addSecretCommands(program);
  addVolumeCommands(program);
  addAuditCommands(program);
  addWatchCommands(program);
  addFleetCommands(program);

  program.commandsGroup('Recovery:');
  addRecoveryCommands(program);
  addBackupCommands(program);
  addFrameworkCommands(program);

  program.commandsGroup('Servers and tools:');
  addServeCommand(program);
  addDevCommand(program);
  addContextCommands(program);
  addConvertCommand(program);
  addFakeMasterCommand(program);

  program.helpCommand('help [command]', 'show the help of a command');

  withExamples(program, 'dev', 'run web.yaml --wait', 'status web', 'logs web --follow');
  return program.addHelpText('after', `\n${EXIT_CODES_HELP}`);
}

/** Runs one command line. If it fails, this says why and sets the exit code. */
export async function runProgram(program: Command, args: readonly string[]): Promise<void> {
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    // Commander has already said what was wrong.
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
    else process.exitCode = reportFailure(error);
  }
}
