import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { unescape } from 'node:querystring';
import type { Readable } from 'node:stream';
import { STORE_HEADER } from '@paceline/api';
import { messageOf } from '@paceline/mesos/errors';
import type { BackupCounts } from '@paceline/store';
import { counted } from '@paceline/text';
import type { Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { printError, show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { withExamples } from '../format.js';
import { backupFileAt, standardOutput, type SaveBackup } from '../store/backup-output.js';
import { namesStore, withLease, withStore, withStoreFlags, type StoreFlags } from '../store/store-flags.js';

interface BackupOptions extends ClientOptions, StoreFlags {
  readonly force?: boolean;
  readonly retire?: boolean;
}

export function addBackupCommands(program: Command): void {
  const backup = withStoreFlags(
    clientCommand(program, 'backup', 'save the state of a running scheduler, or of a store that you name'),
  )
    .argument('<file>', 'where to write it, or - for stdout')
    .option('--force', "replace the file if it exists, unless it is another framework's backup")
    .option('--retire', 'for a move: then make the store refuse all further use; stop every scheduler first');
  withExamples(backup, 'backup monday.jsonl.gz', 'backup monday.jsonl.gz --data-dir /var/lib/paceline').action(backUp);

  const restore = withStoreFlags(program.command('restore'))
    .description('fill an empty store from a backup')
    .argument('<file>', 'the backup, or - for stdin')
    .option('--json', 'print JSON');
  withExamples(restore, 'restore monday.jsonl.gz --data-dir restored').action(restoreFrom);
}

async function backUp(file: string, options: BackupOptions, command: Command): Promise<void> {
  const { force = false, retire } = options;
  if (retire && (file === '-' || command.getOptionValueSource('url') === 'cli')) {
    const rule = '--retire works on the store itself, and needs a file that it can read back.';
    throw new UserError(`${rule} Name a file, and give --data-dir or --config, not --url.`, EXIT.usage);
  }
  const save = file === '-' ? standardOutput() : backupFileAt(file, force);
  const counts = await (retire ? saveAndRetire(options, save, resolve(file)) : saveFromSource(options, save));
  warnOfDamage(counts);
  if (file === '-') return;
  show(options, { file, ...counts, retired: retire }, () => [
    `Saved ${countsText(counts)} to ${file}.`,
    ...(retire ? ['The store is retired. Restore the file into the new one with "paceline restore".'] : []),
  ]);
}

async function saveFromSource(options: BackupOptions, save: SaveBackup): Promise<BackupCounts> {
  if (namesStore(options)) {
    return withStore(options, 'read', (store) => {
      announce(store.place);
      return save(store.backup());
    });
  }
  const { message } = await connect(options).open('downloadBackup', {});
  const place = message.headers[STORE_HEADER];
  announce(`${typeof place === 'string' ? unescape(place) : 'the store'}, through ${options.url}`);
  return save(message);
}

/** One lease covers both steps, so the backup has everything that the retired store has. */
function saveAndRetire(flags: StoreFlags, save: SaveBackup, file: string): Promise<BackupCounts> {
  return withStore(flags, 'retire', async (store) => {
    announce(store.place);
    const { scheduler, jobs } = await store.load();
    // Most likely the variables name the store that was to be filled.
    if (scheduler === undefined && jobs.length === 0) {
      throw new UserError(`${store.place} is empty, so there is nothing to move. Name the store that is in use.`);
    }
    return withLease(store, async () => {
      const counts = await save(store.backup());
      await store.retire(file).catch((error: unknown) => {
        throw new UserError(`${file} was saved, but do not move it: retiring the store failed. ${messageOf(error)}`);
      });
      return counts;
    });
  });
}

function announce(source: string): void {
  printError([`Backing up ${source}.`]);
}

function warnOfDamage({ historyDamaged }: BackupCounts): void {
  if (!historyDamaged) return;
  printError([
    "warning: The store's history was damaged, so the backup lacks some ended tasks. It has every job and live task.",
  ]);
}

async function restoreFrom(file: string, options: StoreFlags & { readonly json?: boolean }): Promise<void> {
  const read = async (): Promise<Readable> => {
    try {
      return file === '-' ? process.stdin : (await open(file)).createReadStream();
    } catch (error) {
      throw new UserError(`Cannot read the backup: ${messageOf(error)}`);
    }
  };
  // Checked first, so that a wrong file does not even leave an empty data directory behind.
  if (file !== '-') await (await import('@paceline/store')).checkBackup(await read());
  const counts = await withStore(options, 'create', async (store) => store.restore(await read()));
  warnOfDamage(counts);
  show(options, counts, () => [
    `Restored ${countsText(counts)}. A scheduler on this store will not contact Mesos until you tell it to.`,
    'Start one with "paceline serve", and then see "paceline recovery status".',
  ]);
}

function countsText({ jobs, tasks }: BackupCounts): string {
  return `${counted(jobs, 'job')} and ${counted(tasks, 'task')}`;
}
