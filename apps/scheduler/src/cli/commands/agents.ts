// agents, drain and undrain.
import type { AgentView, HostView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { print, show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { withForce } from '../client/job-changes.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { waitFor, withWait, type WaitOptions } from '../client/wait.js';
import { amount, pairs, section, table, withExamples, type Column } from '../format.js';
import { failureText } from '../job-text.js';

export function addAgentCommands(program: Command): void {
  const agents = clientCommand(program, 'agents [search]', 'list the agents, or those with a text in their hostname');
  withExamples(withPaging(agents, 1000), 'agents node7', 'agents --limit 0 --json').action(listAgents);

  const drain = clientCommand(program, 'drain <host>', 'keep tasks off a host, and move its services away');
  withWait(withForce(drain), 'its services have moved and its batch tasks have ended');
  withExamples(drain, 'drain node7 --wait', 'drain node7 --force').action(drainHost);

  const undrain = clientCommand(
    program,
    'undrain <host>',
    'place tasks on a host again, after a drain or during a rest',
  );
  withExamples(undrain, 'undrain node7').action(async (hostname: string, options: ClientOptions) => {
    const host = await connect(options).call('undrainHost', { hostname });
    show(options, host, () => [`${host.hostname} takes tasks again.`]);
  });
}

async function listAgents(search: string | undefined, options: ClientOptions & PageOptions): Promise<void> {
  const client = connect(options);
  const list = await fetchList(options, (page) => client.call('listAgents', { query: { search, ...page } }));
  show(options, list, () => {
    if (list.items.length === 0 && search !== undefined) return [`No host's name has "${search}".`];
    if (list.items.length === 0) return ['No agents. "paceline status" says whether the scheduler is subscribed.'];
    const hasGpus = list.items.some(({ capacity }) => (capacity.scalars.gpus ?? 0) > 0);
    const agents = list.items.toSorted((a, b) => a.hostname.localeCompare(b.hostname, 'en', { numeric: true }));
    return [
      ...table(agents, [
        ['HOST', (agent) => agent.hostname],
        ['MODE', (agent) => agent.mode],
        ['TASKS', (agent) => agent.tasks],
        useColumn('CPUS', 'cpus'),
        useColumn('MEM (MiB)', 'mem'),
        ...(hasGpus ? [useColumn('GPUS', 'gpus')] : []),
        ['AGENT', (agent) => agent.agentId],
        ['ATTRIBUTES', (agent) => pairs(agent.attributes)],
      ]),
      ...section('Resting after failed launches', agents.flatMap(restLines)),
      ...section('Earmarks', agents.flatMap(earmarkLines)),
    ];
  });
}

function restLines({ hostname, rest }: AgentView): string[] {
  if (!rest) return [];
  return [
    `${hostname} until ${rest.until}, having failed ${rest.jobs.join(', ')}. The last: ${failureText(rest.lastFailure)}`,
  ];
}

function earmarkLines({ hostname, earmarks }: AgentView): string[] {
  return earmarks.map(({ job, cause, since }) => `${hostname} keeps room for ${job} (${cause}) since ${since}`);
}

function useColumn(heading: string, resource: keyof AgentView['used']): Column<AgentView> {
  return [heading, ({ used, capacity }) => `${amount(used[resource])}/${amount(capacity.scalars[resource])}`];
}

async function drainHost(
  hostname: string,
  options: ClientOptions & WaitOptions & { readonly force?: boolean },
): Promise<void> {
  const client = connect(options);
  const requested = await client.call('drainHost', { hostname, query: { force: options.force } });
  if (!options.wait) {
    show(options, requested, () => [drainingText(requested)]);
    return;
  }
  if (!options.json) print([drainingText(requested)]);
  const drained = await waitFor(`${hostname} to drain`, options, async (progress) => {
    const host = await client.call('getHost', { hostname });
    if (host.mode === 'up') throw new UserError(`${hostname} was undrained.`, EXIT.jobFailed);
    if (host.serviceTasks + host.batchTasks === 0) return host;
    if (options.json || drainingText(host) !== drainingText(requested)) progress.update(drainingText(host));
    return undefined;
  });
  show(options, drained, () => [`${drained.hostname} is drained.`]);
}

function drainingText({ hostname, serviceTasks, batchTasks, unreachableTasks }: HostView): string {
  const left = `Draining ${hostname}: ${counted(serviceTasks, 'service task')} to move, ${counted(batchTasks, 'batch task')} to end.`;
  if (unreachableTasks.length === 0) return left;
  return `${left} Out of reach, and maybe still running: ${unreachableTasks.join(', ')}. --force gives them up.`;
}
