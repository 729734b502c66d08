// audit and preemptions.
import type { AuditRecord, PreemptionView } from '@paceline/api';
import { InvalidArgumentError, type Command } from 'commander';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { table, withExamples } from '../format.js';

interface Options extends ClientOptions, PageOptions {
  readonly pool?: string;
  readonly actor?: string;
}

export function addAuditCommands(program: Command): void {
  const audit = clientCommand(program, 'audit [job]', 'list who changed what, newest first')
    .option('--pool <pool>', 'only changes in this pool, or below it', parseName)
    .option('--actor <name>', 'only changes by the token or user with this name', parseName);
  withExamples(withPaging(audit, 100), 'audit', 'audit web', 'audit --pool eng --actor ci').action(listAudit);

  const preemptions = clientCommand(program, 'preemptions [job]', 'list the tasks that were stopped to make room');
  preemptions.option('--pool <pool>', 'only those that touch this pool, or one below it', parseName);
  withExamples(withPaging(preemptions, 100), 'preemptions', 'preemptions web').action(listPreemptions);
}

/** It is empty when a script's variable is not set. */
function parseName(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give a name, or leave the option out.');
  return text;
}

async function listAudit(job: string | undefined, options: Options): Promise<void> {
  const client = connect(options);
  const { pool, actor } = options;
  const list = await fetchList(options, (page) => client.call('listAudit', { query: { job, pool, actor, ...page } }));
  show(options, list, () => (list.items.length > 0 ? auditTable(list.items) : ['No changes are on record.']));
}

async function listPreemptions(job: string | undefined, options: Options): Promise<void> {
  const client = connect(options);
  const { pool } = options;
  const list = await fetchList(options, (page) => client.call('listPreemptions', { query: { job, pool, ...page } }));
  show(options, list, () => (list.items.length > 0 ? preemptionTable(list.items) : ['No preemptions are on record.']));
}

function auditTable(records: readonly AuditRecord[]): string[] {
  return table(records, [
    ['TIME', ({ at }) => toTheSecond(at)],
    ['ACTOR', ({ actor }) => actor],
    ['ADDRESS', ({ address }) => address],
    ['ACTION', ({ action }) => action],
    ['OBJECT', ({ object }) => object],
    ['VERSION', ({ version }) => version],
    ['POOL', ({ pools }) => pools.join(',')],
    ['DETAIL', ({ detail }) => detail],
  ]);
}

function preemptionTable(preemptions: readonly PreemptionView[]): string[] {
  return table(preemptions, [
    ['TIME', ({ at }) => toTheSecond(at)],
    ['JOB', ({ job }) => job],
    ['INSTANCE', ({ instance }) => instance],
    ['POOL', ({ pool }) => pool],
    ['HOST', ({ hostname }) => hostname],
    ['REASON', ({ reason }) => reason],
    ['OUTCOME', ({ outcome }) => outcome ?? 'waiting'],
    ['VICTIMS', ({ victims }) => victims.map(({ taskId }) => taskId).join(', ')],
  ]);
}

function toTheSecond(time: string): string {
  return time.replace(/\.\d+/, '');
}
