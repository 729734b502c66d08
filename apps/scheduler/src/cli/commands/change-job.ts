// scale, stop, start, restart, kill, promote, rollback and delete.
import { checkName, MAX_INSTANCES, type JobView, type Plan } from '@paceline/api';
import type { NodeClient } from '@paceline/api/node';
import { counted } from '@paceline/text';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { parseCount } from '../../common/flags.js';
import { print, printJson, show } from '../../common/output.js';
import { clientCommand, connect } from '../client/connection.js';
import { followJobs } from '../client/follow-jobs.js';
import {
  rerunOf,
  sendChange,
  withConditions,
  withForce,
  withRerun,
  type ChangeHeaders,
  type ChangeOptions,
  type RerunOptions,
} from '../client/job-changes.js';
import {
  untilDeleted,
  untilKilled,
  untilRestarted,
  untilSettled,
  untilStopped,
  type Judge,
} from '../client/outcome.js';
import { volumesOf } from '../client/volumes.js';
import { withWait } from '../client/wait.js';
import { withExamples } from '../format.js';
import { planLines } from '../plan-text.js';
import { keptVolumeLines } from '../volume-text.js';

interface Change {
  readonly send: (client: NodeClient, job: { name: string; headers: ChangeHeaders }) => Promise<JobView>;
  readonly describe: (job: JobView) => string;
  /** What `--wait` waits for, if not that the job has settled. */
  readonly until?: Judge;
  /** For a command that ends instances: the lowest of them. Their volumes stay. */
  readonly endsFrom?: number;
  /** For a command that has `--dry-run`. */
  readonly plan?: (client: NodeClient) => Promise<Plan>;
}

type StopOptions = ChangeOptions & { readonly force?: boolean };
type RestartOptions = ChangeOptions & { readonly instance?: number };
type KillOptions = RestartOptions & { readonly task?: string };

const SETTLED = 'a service is ready or a batch job has ended';
const ROLLED_OUT = 'the rollout has ended';

function dryRun(): Option {
  return new Option('--dry-run', 'say what would start and stop, and change nothing').conflicts(['wait', 'timeout']);
}

export function addChangeJobCommands(program: Command): void {
  const add = (name: string, description: string, until: string, ...examples: string[]): Command => {
    const command = clientCommand(program, name, description).argument('<job>', "the job's name");
    return withExamples(withConditions(withWait(command, until)), ...examples);
  };

  add('scale', 'change the number of instances, restarting none', SETTLED, 'scale web 5 --wait')
    .argument('<instances>', 'the new number', parseInstances)
    .addOption(dryRun())
    .action((name: string, instances: number, options: ChangeOptions) =>
      changeJob(name, options, {
        send: (client, job) => client.call('scaleJob', { ...job, body: { instances } }),
        plan: (client) => client.call('planScale', { name, query: { instances } }),
        describe: (job) => `Scaled ${name} to ${counted(job.instances, 'instance')}.`,
        endsFrom: instances,
      }),
    );

  const stop = add('stop', "kill a job's tasks and keep the job", 'its tasks are gone', 'stop web --wait');
  withForce(stop).action((name: string, options: StopOptions) =>
    changeJob(name, options, {
      send: (client, job) => client.call('stopJob', { ...job, query: { force: options.force } }),
      describe: () => `Stopping ${name}. "paceline start ${name}" brings it back.`,
      until: untilStopped,
      endsFrom: 0,
    }),
  );

  add(
    'start',
    'resume a stopped job, or run a finished batch job again',
    SETTLED,
    'start web --wait',
    'start report --failed',
  )
    .option('--failed', "run only a batch job's failed instances again")
    .action((name: string, options: ChangeOptions & { readonly failed?: boolean }) =>
      changeJob(name, options, {
        send: (client, job) => client.call('startJob', { ...job, query: { failed: options.failed } }),
        describe: options.failed
          ? ({ status }) =>
              status === 'succeeded'
                ? `No instance of ${name} has failed.`
                : `Running the failed instances of ${name} again.`
          : (job) => `Started ${name}${job.kind === 'batch' && !job.schedule ? `, execution ${job.execution}` : ''}.`,
      }),
    );

  add(
    'restart',
    'roll a service onto fresh tasks, or restart one instance',
    SETTLED,
    'restart web --wait',
    'restart web --instance 2',
  )
    .option('-i, --instance <number>', 'restart only this instance', parseCount)
    .addOption(dryRun())
    .action((name: string, { instance, ...options }: RestartOptions) =>
      changeJob(name, options, {
        send: (client, job) => client.call('restartJob', { ...job, query: { instance } }),
        plan: (client) => client.call('planRestart', { name, query: { instance } }),
        describe: ({ version }) =>
          instance === undefined
            ? `Restarting ${name}, as version ${version}.`
            : `Restarting instance ${instance} of ${name}.`,
        until: instance === undefined ? untilSettled : untilRestarted,
      }),
    );

  add(
    'kill',
    "kill one task, or one instance's tasks",
    'the task has ended, and a service is ready again',
    'kill web --instance 2',
  )
    .addOption(
      new Option('-i, --instance <number>', "kill this instance's tasks").argParser(parseCount).conflicts('task'),
    )
    .option('--task <id>', 'kill the task with this id')
    .action((name: string, { instance, task: taskId, ...options }: KillOptions) => {
      const meant = instance === undefined ? taskId : `instance ${instance} of ${name}`;
      if (meant === undefined) {
        throw new UserError(`Give --instance or --task. To kill every task, run "paceline stop ${name}".`, EXIT.usage);
      }
      return changeJob(name, options, {
        send: (client, job) => client.call('killTask', { ...job, query: { instance, taskId } }),
        describe: () => `Killing ${meant}.`,
        until: untilKilled,
      });
    });

  add('promote', 'let an update go on from its canaries', ROLLED_OUT, 'promote web --wait').action(
    (name: string, options: ChangeOptions) =>
      changeJob(name, options, {
        send: (client, job) => client.call('promoteJob', job),
        describe: ({ version }) => `Promoted version ${version} of ${name}.`,
      }),
  );

  withRerun(add('rollback', 'return a job to an earlier spec', ROLLED_OUT, 'rollback web', 'rollback web 3 --wait'))
    .argument('[version]', 'one that history lists (default: the one that it names)', parseCount)
    .addOption(dryRun())
    .action((name: string, version: number | undefined, options: ChangeOptions & RerunOptions) =>
      changeJob(name, options, {
        send: (client, job) =>
          client.call('rollBackJob', { ...job, body: { version }, query: { rerun: rerunOf(options) } }),
        plan: (client) => client.call('planRollback', { name, query: { version, rerun: rerunOf(options) } }),
        describe: rolledBackText,
      }),
    );

  const remove = add('delete', "kill a job's tasks, then forget it and its history", 'it is gone', 'delete web --wait');
  withForce(remove).action((name: string, options: StopOptions) =>
    changeJob(name, options, {
      send: (client, job) => client.call('deleteJob', { ...job, query: { force: options.force } }),
      describe: () => `Deleting ${name}.`,
      until: untilDeleted,
      endsFrom: 0,
    }),
  );
}

function rolledBackText({ name, version, status, finishedAt }: JobView): string {
  if (finishedAt === undefined && status !== 'stopped' && status !== 'stopping')
    return `Rolling ${name} back, as version ${version}.`;
  return `Rolled ${name} back, as version ${version}. Nothing runs until "paceline start ${name}".`;
}

function parseInstances(text: string): number {
  const instances = parseCount(text);
  if (instances > MAX_INSTANCES) throw new InvalidArgumentError(`A job has at most ${MAX_INSTANCES} instances.`);
  return instances;
}

async function changeJob(
  name: string,
  options: ChangeOptions & { readonly dryRun?: boolean },
  { send, plan, describe, until, endsFrom }: Change,
): Promise<void> {
  checkName(name);
  const client = connect(options);
  if (plan && options.dryRun) {
    const planned = await plan(client);
    show(options, planned, () => planLines(name, planned));
    return;
  }
  const job = await sendChange(options, (headers) => send(client, { name, headers }));
  if (!options.json) print([describe(job)]);
  if (!options.json && endsFrom !== undefined && job.spec.persistentVolumes?.length)
    print(keptVolumeLines(job, await volumesOf(client, job), endsFrom));
  const [last] = options.wait ? await followJobs(client, [job], until ?? untilSettled, options) : [job];
  if (options.json) printJson(last);
}
