import type { Command } from 'commander';

/** Ends a command's help with command lines, each given without the program's name. */
export function withExamples(command: Command, ...examples: readonly string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  paceline ${example}`).join('\n')}`);
}
