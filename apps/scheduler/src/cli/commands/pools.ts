// pools, pool set and pool delete.
import { ApiError, type PoolView, type SetPool } from '@paceline/api';
import { messageOf } from '@paceline/mesos/errors';
import type { Command } from 'commander';
import { UserError } from '../../common/errors.js';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList } from '../client/paging.js';
import { amount, withExamples } from '../format.js';
import { labelOf, problemLines, readInput } from '../job-files.js';
import { poolDetails, poolTree } from '../pool-text.js';

export function addPoolCommands(program: Command): void {
  const pools = clientCommand(
    program,
    'pools [name]',
    'show the tree of pools and what each uses, or one pool in full',
  );
  withExamples(pools, 'pools', 'pools eng.ml', 'pools --json').action(showPools);

  const pool = program.command('pool').description('create, change or delete pools');
  withExamples(pool, 'pool set pools.yaml', 'pool delete eng.ml');
  clientCommand(pool, 'set', 'create or replace all the pools in a file, or none of them')
    .argument('<file>', 'one pool or several in YAML or JSON, or - for standard input')
    .action(setPools);
  clientCommand(pool, 'delete <name>', 'delete a pool that has no jobs, secrets or children').action(deletePool);
}

async function showPools(name: string | undefined, options: ClientOptions): Promise<void> {
  const client = connect(options);
  if (name !== undefined) {
    const pool = await client.call('getPool', { name });
    show(options, pool, () => poolDetails(pool));
    return;
  }
  const list = await fetchList({ limit: 0 }, (page) => client.call('listPools', { query: page }));
  show(options, list, () => poolTree(list.items));
}

async function setPools(file: string, options: ClientOptions): Promise<void> {
  const body = await readPoolFile(file);
  const answer = await connect(options)
    .call('setPools', { body })
    .catch((error: unknown) => {
      throw error instanceof ApiError && error.problems
        ? faultsIn(file, 'Nothing was changed.', error.problems)
        : error;
    });
  show(options, answer, () => answer.pools.map((pool) => actionText(pool) + excessText(pool)));
}

/** The scheduler gets the text as it was written, so that it too can give the line of a fault. */
async function readPoolFile(file: string): Promise<string> {
  const [{ MAX_POOL_FILE_BYTES, JobSpecError, parsePools }, { textOf }] = await Promise.all([
    import('@paceline/jobspec'),
    import('@paceline/jobspec/documents'),
  ]);
  const bytes = await readInput(file).catch((error: unknown) => {
    throw new UserError(`Cannot read ${labelOf(file)}: ${messageOf(error)}. Give the path of a pool file.`);
  });
  try {
    parsePools(bytes);
    return textOf(bytes, MAX_POOL_FILE_BYTES);
  } catch (error) {
    throw error instanceof JobSpecError ? faultsIn(file, 'Nothing was sent.', error.problems) : error;
  }
}

function faultsIn(file: string, outcome: string, problems: readonly { readonly message: string }[]): UserError {
  return new UserError([outcome, ...problemLines({ file, problems })].join('\n'));
}

function actionText({ name, action }: SetPool): string {
  return { create: `Created ${name}.`, update: `Changed ${name}.`, none: `${name} is unchanged.` }[action];
}

function excessText({ used, limit }: PoolView): string {
  const [resource, most] = Object.entries(limit).find(([name, amount]) => (used[name] ?? 0) > amount) ?? [];
  if (resource === undefined) return '';
  return ` It uses ${amount(used[resource])} of ${resource}, and its limit is ${amount(most)}: nothing is killed, but new tasks wait.`;
}

async function deletePool(name: string, options: ClientOptions): Promise<void> {
  const pool = await connect(options).call('deletePool', { name });
  show(options, pool, () => [`Deleted ${name}.`]);
}
