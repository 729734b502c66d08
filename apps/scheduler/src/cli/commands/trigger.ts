import { checkName, type Client, type JobView, type Triggered } from '@paceline/api';
import type { Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { print, printJson } from '../../common/output.js';
import { clientCommand, connect } from '../client/connection.js';
import { followJobs } from '../client/follow-jobs.js';
import { sendChange, withConditions, type ChangeOptions } from '../client/job-changes.js';
import { untilSettled } from '../client/outcome.js';
import { waitFor, withWait } from '../client/wait.js';
import { withExamples } from '../format.js';

export function addTriggerCommand(program: Command): void {
  const command = clientCommand(program, 'trigger', 'fire a job that has a schedule now').argument(
    '<job>',
    "the job's name",
  );
  withConditions(withWait(command, 'the child that it creates has ended'));
  withExamples(command, 'trigger nightly', 'trigger nightly --wait --timeout 1h').action(trigger);
}

async function trigger(name: string, options: ChangeOptions): Promise<void> {
  checkName(name);
  const client = connect(options);
  const triggered = await sendChange(options, (headers) => client.call('triggerJob', { name, headers }));
  const { child, queued } = triggered;
  if (!options.json)
    print([queued ? `${child} is created once the earlier children have ended.` : `Created ${child}.`]);
  if (!options.wait) {
    if (options.json) printJson(triggered);
    return;
  }
  const startedAtMs = performance.now();
  const created = await waitFor(child, options, () => findChild(client, triggered));
  const timeout = (options.timeout ?? Infinity) - (performance.now() - startedAtMs);
  const [last] = await followJobs(client, [created], untilSettled, { ...options, timeout });
  if (options.json) printJson(last);
}

/** Undefined while the firing waits. */
async function findChild(client: Client, { job, child, queued }: Triggered): Promise<JobView | undefined> {
  if (queued) {
    const { schedule } = await client.call('getJob', { name: job });
    if (schedule?.waiting?.child === child) return undefined;
    if (!schedule?.past.some((firing) => firing.child === child))
      throw new UserError(`${child} was skipped. "paceline status ${job}" says why.`, EXIT.jobFailed);
  }
  return client.call('getJob', { name: child });
}
