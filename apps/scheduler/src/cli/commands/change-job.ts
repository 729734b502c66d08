// scale, stop, start, restart, rollback and delete.
import { counted } from '@paceline/text';
import { InvalidArgumentError, type Command } from 'commander';
import type { JobView } from '../../server/api/schemas/index.js';
import { jobPath, type Query } from '../api-client.js';
import { clientCommand } from '../connection.js';
import { parseCount } from '../../common/flags.js';
import { followJobs } from '../follow-jobs.js';
import { withExamples } from '../help.js';
import {
  connectForChanges,
  rerunOf,
  sendChange,
  withConditions,
  withForce,
  withRerun,
  type ChangeOptions,
  type RerunOptions,
} from '../job-changes.js';
import { untilDeleted, untilSettled, untilStopped, type Judge } from '../outcome.js';
import { print, printJson } from '../../common/output.js';
import { withWait } from '../wait.js';

interface Change {
  /** The route below the job's. Without one, the job is deleted. */
  readonly route?: string;
  readonly body?: object;
  readonly query?: Query;
  readonly describe: (job: JobView) => string;
  readonly until: Judge;
}

type StopOptions = ChangeOptions & { readonly force?: boolean };

const MAX_INSTANCES = 1_000_000;
const SETTLED = 'a service is ready or a batch job has ended';

export function addChangeJobCommands(program: Command): void {
  const add = (name: string, description: string, until: string, ...examples: string[]): Command => {
    const command = clientCommand(program, name).description(description).argument('<job>', "the job's name");
    return withExamples(withConditions(withWait(command, until)), ...examples);
  };

  add('scale', 'change the number of instances, restarting none', SETTLED, 'scale web 5 --wait')
    .argument('<instances>', 'the new number', parseInstances)
    .action((name: string, instances: number, options: ChangeOptions) =>
      changeJob(name, options, {
        route: '/scale',
        body: { instances },
        describe: (job) => `Scaled ${name} to ${counted(job.instances, 'instance')}.`,
        until: untilSettled,
      }),
    );

  withForce(add('stop', "kill a job's tasks and keep the job", 'its tasks are gone', 'stop web --wait')).action(
    (name: string, options: StopOptions) =>
      changeJob(name, options, {
        route: '/stop',
        query: { force: options.force },
        describe: () => `Stopping ${name}. "paceline start ${name}" brings it back.`,
        until: untilStopped,
      }),
  );

  add('start', 'resume a stopped job, or run a finished batch job again', SETTLED, 'start web --wait').action(
    (name: string, options: ChangeOptions) =>
      changeJob(name, options, {
        route: '/start',
        describe: (job) => `Started ${name}${job.kind === 'batch' ? `, execution ${job.execution}` : ''}.`,
        until: untilSettled,
      }),
  );

  add('restart', 'roll a service onto fresh tasks', 'the rollout has ended', 'restart web --wait').action(
    (name: string, options: ChangeOptions) =>
      changeJob(name, options, {
        route: '/restart',
        describe: (job) => `Restarting ${name}, as version ${job.version}.`,
        until: untilSettled,
      }),
  );

  withRerun(
    add(
      'rollback',
      'return a job to an earlier spec',
      'the rollout has ended',
      'rollback web',
      'rollback web 3 --wait',
    ),
  )
    .argument('[version]', 'one that history lists (default: the last with another spec)', parseCount)
    .action((name: string, version: number | undefined, options: ChangeOptions & RerunOptions) =>
      changeJob(name, options, {
        route: '/rollback',
        body: { version },
        query: { rerun: rerunOf(options) },
        describe: (job) => `Rolling ${name} back, as version ${job.version}.`,
        until: untilSettled,
      }),
    );

  withForce(
    add('delete', "kill a job's tasks, then forget it and its history", 'it is gone', 'delete web --wait'),
  ).action((name: string, options: StopOptions) =>
    changeJob(name, options, {
      query: { force: options.force },
      describe: () => `Deleting ${name}.`,
      until: untilDeleted,
    }),
  );
}

function parseInstances(text: string): number {
  const instances = parseCount(text);
  if (instances > MAX_INSTANCES) throw new InvalidArgumentError(`A job has at most ${MAX_INSTANCES} instances.`);
  return instances;
}

async function changeJob(
  name: string,
  options: ChangeOptions,
  { route, body, query, describe, until }: Change,
): Promise<void> {
  const path = jobPath(name, route);
  const client = await connectForChanges(options);
  const job = await sendChange(options, (headers) =>
    client.send<JobView>(route === undefined ? 'DELETE' : 'POST', path, { headers, body, query }),
  );
  if (!options.json) print([describe(job)]);
  const [last] = options.wait ? await followJobs(client, [job], until, options) : [job];
  if (options.json) printJson(last);
}
