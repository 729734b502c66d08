// drain and undrain.
import { A_DEADLINE, deadlineMsOf, isDrained, MAX_REASON_LENGTH, type HostView } from '@paceline/api';
import type { NodeClient } from '@paceline/api/node';
import { counted } from '@paceline/text';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { print, printError, show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { withForce } from '../client/job-changes.js';
import { fetchList } from '../client/paging.js';
import { waitFor, withWait, type WaitOptions } from '../client/wait.js';
import { withExamples } from '../format.js';

interface DrainOptions extends ClientOptions, WaitOptions {
  readonly deadline?: string;
  readonly reason?: string;
  readonly dryRun?: boolean;
  readonly force?: boolean;
}

export function addDrainCommands(program: Command): void {
  const drain = clientCommand(program, 'drain <host...>', 'keep tasks off hosts, and move their services away')
    .option(
      '--deadline <duration>',
      'after this long, such as 1h, stop the tasks that are left; "never" takes it back',
      parseDeadline,
    )
    .option('--reason <text>', 'say why, for whoever looks at the hosts later', parseReason)
    .addOption(
      new Option('--dry-run', 'say what the drain would wait for, and change nothing').conflicts([
        'wait',
        'timeout',
        'force',
      ]),
    );
  withWait(withForce(drain), 'no task is left there');
  const examples = [
    'drain node7 node8 --dry-run',
    'drain node7 --deadline 1h --reason "new disk" --wait',
    'drain node7 --force',
  ];
  withExamples(drain, ...examples).action(drainHosts);

  const undrain = clientCommand(
    program,
    'undrain <host...>',
    'place tasks on hosts again, after a drain or during a rest',
  );
  withExamples(undrain, 'undrain node7').action(async (hostnames: string[], options: ClientOptions) => {
    const { hosts } = await connect(options).call('undrainHosts', { body: { hosts: hostnames } });
    showHosts(options, hosts, ({ hostname, maintenance }) => [
      maintenance
        ? `${hostname} is undrained, but takes no tasks, since Mesos has a maintenance window for it from ${maintenance.start}.`
        : `${hostname} takes tasks again.`,
    ]);
  });
}

function parseDeadline(text: string): string {
  if (Number.isNaN(deadlineMsOf(text))) throw new InvalidArgumentError(`Give ${A_DEADLINE}.`);
  return text;
}

function parseReason(text: string): string {
  if (text.length > MAX_REASON_LENGTH) throw new InvalidArgumentError(`Give up to ${MAX_REASON_LENGTH} characters.`);
  return text;
}

async function drainHosts(hostnames: string[], options: DrainOptions): Promise<void> {
  const client = connect(options);
  const body = { hosts: hostnames, deadline: options.deadline, reason: options.reason };
  if (options.dryRun) {
    const { hosts } = await client.call('planDrain', { body });
    showHosts(options, hosts, (host) => [
      `Would drain ${host.hostname}: ${whatIsLeft(host)}.${termsOf(host)}`,
      ...holdupLines(host),
    ]);
    if (!options.json) print([verdictOn(hosts)]);
    return;
  }
  const { hosts } = await client.call('drainHosts', { body, query: { force: options.force } });
  if (!options.wait) {
    showHosts(options, hosts, drainLines);
    return;
  }
  if (!options.json) print(hosts.filter((host) => !isDrained(host)).flatMap(drainLines));
  showHosts(options, await untilDrained(client, hosts, options), ({ hostname }) => [`${hostname} is drained.`]);
}

/** The JSON is the host itself if only one was named. */
function showHosts(options: ClientOptions, hosts: readonly HostView[], linesOf: (host: HostView) => string[]): void {
  show(options, hosts.length === 1 ? hosts[0] : { hosts }, () => hosts.flatMap(linesOf));
}

async function untilDrained(
  client: NodeClient,
  requested: readonly HostView[],
  options: DrainOptions,
): Promise<readonly HostView[]> {
  const names = requested.map(({ hostname }) => hostname);
  const search = names.length === 1 ? names[0] : undefined;
  let left = requested;
  // Each job's cause is told once for each host. The first ones have been printed, unless the output is JSON.
  const told = new Set(options.json ? [] : requested.flatMap(newsOf).map(({ key }) => key));
  try {
    return await waitFor(`${search ?? counted(names.length, 'host')} to drain`, options, async (progress) => {
      const { items } = await fetchList({ limit: 0 }, (page) =>
        client.call('listDrains', { query: { search, ...page } }),
      );
      const hosts = names.map((name) => {
        const host = items.find(({ hostname, mode }) => hostname === name && mode === 'draining');
        if (!host) throw new UserError(`${name} was undrained.`, EXIT.jobFailed);
        return host;
      });
      left = hosts.filter((host) => !isDrained(host));
      if (left.length === 0) return hosts;
      for (const { key, line } of left.flatMap(newsOf)) {
        if (!told.has(key)) progress.note(line);
        told.add(key);
      }
      const holdups = left.flatMap((host) => host.holdups);
      const tasks = left.reduce((sum, host) => sum + host.serviceTasks + host.batchTasks, 0);
      const jobs = [...new Set(holdups.map(({ job }) => job))].join(', ');
      progress.update(`Waiting for ${counted(tasks, 'task')} on ${counted(left.length, 'host')}: ${jobs}`);
      return undefined;
    });
  } catch (error) {
    if (error instanceof UserError && error.exitCode === EXIT.timedOut)
      printError(left.flatMap((host) => [`${host.hostname} still waits for:`, ...holdupLines(host)]));
    throw error;
  }
}

/** Leaves out what every move goes through. */
function newsOf({ hostname, holdups }: HostView): { key: string; line: string }[] {
  return holdups
    .filter(({ cause }) => !['moving', 'replacing', 'stopping'].includes(cause))
    .map(({ job, cause, detail }) => ({
      key: `${job} ${cause} ${hostname}`,
      line: `${job} on ${hostname}: ${detail}`,
    }));
}

export function drainLines(host: HostView): string[] {
  const state = isDrained(host) ? `${host.hostname} is drained` : `Draining ${host.hostname}: ${whatIsLeft(host)}`;
  return [`${state}.${termsOf(host)}`, ...holdupLines(host)];
}

function whatIsLeft({ serviceTasks, batchTasks }: HostView): string {
  return `${counted(serviceTasks, 'service task')} to move, ${counted(batchTasks, 'batch task')} to end`;
}

function termsOf({ drain, maintenance }: HostView): string {
  return [
    drain?.deadline && ` Deadline: ${drain.deadline}.`,
    maintenance && ` Maintenance in Mesos: from ${maintenance.start}.`,
    drain?.reason && ` Reason: ${drain.reason}`,
  ].join('');
}

function holdupLines({ holdups }: HostView): string[] {
  return holdups.map(({ job, detail }) => `  ${job}: ${detail}`);
}

function verdictOn(hosts: readonly HostView[]): string {
  const stranded = hosts.flatMap(({ holdups }) => holdups).filter(({ cause }) => cause === 'nowhere-to-go');
  const named = stranded.flatMap(({ taskIds }) => taskIds);
  const unnamed = stranded.reduce((sum, { tasks }) => sum + tasks, 0) - named.length;
  const all = [...named, ...(unnamed > 0 ? [`and ${unnamed} more`] : [])].join(', ');
  return `${named.length > 0 ? `These tasks have nowhere to go: ${all}. ` : ''}Nothing was changed.`;
}
