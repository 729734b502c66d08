import { counted } from '@paceline/text';
import type { Command } from 'commander';
import { EXIT } from '../../common/errors.js';
import { print, printError, printJson } from '../../common/output.js';
import { withExamples } from '../format.js';
import { checkJobFiles, JOB_FILES_HELP, labelOf, problemLines, type CheckedFile } from '../job-files.js';
import { withVariables, type VariableFlags } from '../variables.js';

export function addValidateCommand(program: Command): void {
  const command = program
    .command('validate')
    .summary('check job files, with no scheduler')
    .description(
      'Check job files as run would, with no scheduler. Every fault is listed with its line, ' +
        'and the exit code is 1 if there is any.',
    )
    .argument('<file...>', JOB_FILES_HELP)
    .option('--json', 'print JSON')
    .action(validate);
  withExamples(withVariables(command), 'validate web.yaml', 'validate jobs/ --var-file prod.env --json');
}

async function validate(files: string[], options: VariableFlags & { readonly json?: boolean }): Promise<void> {
  const checked = await checkJobFiles(files, options);
  const faulty = checked.filter((file) => !isValid(file)).length;
  if (faulty > 0) process.exitCode = EXIT.refused;
  if (options.json) {
    const reports = checked.map((file) => ({ ...file, valid: isValid(file), jobs: file.jobs.map(({ name }) => name) }));
    printJson({ valid: faulty === 0, files: reports });
    return;
  }
  for (const file of checked) {
    if (isValid(file)) print([`${labelOf(file.file)} is valid, with ${counted(file.jobs.length, 'job')}.`]);
    else printError(problemLines(file));
  }
  if (faulty > 0) printError([`error: Found faults in ${faulty} of ${counted(checked.length, 'file')}.`]);
}

function isValid({ problems }: CheckedFile): boolean {
  return problems.length === 0;
}
