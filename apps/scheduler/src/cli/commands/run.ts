// run and plan.
import type { SubmittedJob } from '@paceline/api';
import { counted } from '@paceline/text';
import type { Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { print, printJson } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { followJobs } from '../client/follow-jobs.js';
import {
  rerunOf,
  sendChange,
  withConditions,
  withRerun,
  type ChangeOptions,
  type RerunOptions,
} from '../client/job-changes.js';
import { untilDeployed } from '../client/outcome.js';
import { withWait } from '../client/wait.js';
import { withExamples } from '../format.js';
import { JOB_FILES_HELP, readJobFiles } from '../job-files.js';
import { planLines } from '../plan-text.js';
import { withVariables, type VariableFlags } from '../variables.js';

export function addRunCommands(program: Command): void {
  const run = clientCommand(program, 'run', 'create, update or start the jobs in files');
  withVariables(run.argument('<file...>', JOB_FILES_HELP));
  withConditions(withWait(withRerun(run), 'each service is ready and each batch job has ended'));
  withExamples(run, 'run web.yaml', 'run report.yaml --wait --timeout 1h', 'run jobs/ --var TAG=1.10').action(runJobs);

  const plan = clientCommand(program, 'plan', 'show what run would change, and change nothing')
    .argument('<file...>', JOB_FILES_HELP)
    .option('--show-values', 'show the values of variables and other secrets that change');
  withExamples(withRerun(withVariables(plan)), 'plan web.yaml', 'plan jobs/ --var-file prod.env').action(planJobs);
}

async function runJobs(files: string[], options: ChangeOptions & RerunOptions & VariableFlags): Promise<void> {
  const specs = await readJobFiles(files, options);
  if (specs.length > 1 && options.ifMatch !== undefined) {
    throw new UserError(`--if-match is for one job, and these are ${specs.length}.`, EXIT.usage);
  }
  const client = connect(options);
  const query = { start: true, rerun: rerunOf(options) };
  const submitted: SubmittedJob[] = [];
  for (const spec of specs) {
    const job = await sendChange(options, (headers) =>
      client.call('submitJob', { name: spec.name, query, headers, body: spec }),
    );
    submitted.push(job);
    if (!options.json) print([submittedText(job)]);
  }
  const latest = options.wait ? await followJobs(client, submitted, untilDeployed, options) : submitted;
  if (options.json) printOneOrAll(latest.map((job, at) => ({ ...job, action: submitted[at]?.action })));
}

function submittedText({ action, name, instances, version, execution }: SubmittedJob): string {
  return {
    create: `Created ${name}, with ${counted(instances, 'instance')}.`,
    none: `${name} is unchanged.`,
    scale: `Scaled ${name} to ${counted(instances, 'instance')}.`,
    'roll-out': `Rolling out version ${version} of ${name}.`,
    update: `Updated ${name} to version ${version}.`,
    'run-again': `Running ${name} again, as execution ${execution}.`,
    'run-unfinished': `Running the instances of ${name} that have not succeeded.`,
    resume: `Started ${name}.`,
  }[action];
}

async function planJobs(
  files: string[],
  options: ClientOptions & RerunOptions & VariableFlags & { readonly showValues?: boolean },
): Promise<void> {
  const specs = await readJobFiles(files, options);
  const client = connect(options);
  const query = { start: true, rerun: rerunOf(options), showValues: options.showValues };
  const plans: object[] = [];
  for (const spec of specs) {
    const plan = await client.call('planJob', { name: spec.name, query, body: spec });
    if (!options.json) print([...(plans.length > 0 ? [''] : []), ...planLines(spec.name, plan)]);
    plans.push({ name: spec.name, ...plan });
  }
  if (options.json) printOneOrAll(plans);
}

function printOneOrAll(answers: readonly object[]): void {
  printJson(answers.length === 1 ? answers[0] : answers);
}
