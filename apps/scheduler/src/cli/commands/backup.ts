import { open, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { unescape } from 'node:querystring';
import type { Readable } from 'node:stream';
import { STORE_HEADER } from '@paceline/api';
import { messageOf } from '@paceline/mesos/errors';
import type { BackupCounts } from '@paceline/store';
import { counted, timeText } from '@paceline/text';
import type { Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { printError, show } from '../../common/output.js';
import { SQLITE_WORKER_URL } from '../../paths.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fields, withExamples } from '../format.js';
import { backupFileAt, standardOutput, type SaveBackup } from '../store/backup-output.js';
import { namesStore, withLease, withStore, withStoreFlags, type StoreFlags } from '../store/store-flags.js';
import { inTemporaryDir } from '../store/temporary-dir.js';

interface BackupOptions extends ClientOptions, StoreFlags {
  readonly force?: boolean;
  readonly retire?: boolean;
}

/** The leader may end in the middle of a download, and its successor can serve another. */
const DOWNLOAD_RETRIES = 2;

export function addBackupCommands(program: Command): void {
  const backup = withStoreFlags(
    clientCommand(program, 'backup', 'save the state of a running scheduler, or of a store that you name'),
  )
    .argument('<file>', 'where to write it, or - for stdout')
    .option('--force', "replace the file if it exists, unless it is another framework's backup")
    .option('--retire', 'for a move: then make the store refuse all further use; stop every scheduler first');
  withExamples(backup, 'backup monday.jsonl.gz', 'backup monday.jsonl.gz --data-dir /var/lib/paceline').action(backUp);

  const verify = backup
    .command('verify')
    .description('prove that a backup would restore, by restoring it into a temporary store')
    .argument('<file>', 'the backup, or - for stdin')
    .option('--json', 'print JSON');
  withExamples(verify, 'backup verify monday.jsonl.gz').action((file: string) =>
    verifyFile(file, verify.optsWithGlobals()),
  );

  const restore = withStoreFlags(program.command('restore'))
    .description('fill an empty store from a backup')
    .argument('<file>', 'the backup, or - for stdin')
    .option('--json', 'print JSON');
  withExamples(restore, 'restore monday.jsonl.gz --data-dir restored').action(restoreFrom);
}

async function backUp(file: string, options: BackupOptions): Promise<void> {
  const { force = false, retire } = options;
  if (retire && (file === '-' || (options.url ?? options.context) !== undefined)) {
    const rule = '--retire works on the store itself, and needs a file that it can read back.';
    throw new UserError(`${rule} Name a file, and give --data-dir or --config, not --url or --context.`, EXIT.usage);
  }
  const save = file === '-' ? standardOutput() : backupFileAt(file, force);
  const counts = await (retire
    ? saveAndRetire(options, save, resolve(file))
    : saveFromSource(options, save, file !== '-'));
  warnOfDamage(counts);
  if (file === '-') return;
  show(options, { file, ...counts, retired: retire }, () => [
    `Saved ${countsText(counts)} to ${file}.`,
    ...(retire ? ['The store is retired. Restore the file into the new one with "paceline restore".'] : []),
  ]);
}

async function saveFromSource(options: BackupOptions, save: SaveBackup, mayStartAgain: boolean): Promise<BackupCounts> {
  if (namesStore(options)) {
    return withStore(options, 'read', async (store) => {
      announce(store.place);
      const counts = await save(store.backup());
      await store.noteBackup(Date.now()).catch(warnOfUnnoted);
      return counts;
    });
  }
  const client = connect(options);
  const download = async (retriesLeft: number): Promise<BackupCounts> => {
    // Only we can tell whether the backup reached its file.
    const { message, url } = await client.open('downloadBackup', { query: { willConfirm: true } });
    const place = message.headers[STORE_HEADER];
    announce(`${typeof place === 'string' ? unescape(place) : 'the store'}, through ${new URL(url).origin}`);
    return save(message).catch((error: unknown) => {
      const cause: NodeJS.ErrnoException | null = message.errored;
      if (retriesLeft === 0 || cause?.code !== 'ECONNRESET') throw error;
      printError(['The download was cut off. Starting again.']);
      return download(retriesLeft - 1);
    });
  };
  const counts = await download(mayStartAgain ? DOWNLOAD_RETRIES : 0);
  await client.call('confirmBackup').catch(warnOfUnnoted);
  return counts;
}

function warnOfUnnoted(error: unknown): void {
  printError([`warning: The backup is whole, but its time was not noted for the metrics. ${messageOf(error)}`]);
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
    "warning: The store's history was damaged, so the backup lacks some ended tasks or audit and preemption records. It has every job and live task.",
  ]);
}

async function openBackup(file: string): Promise<Readable> {
  if (file === '-') return process.stdin;
  try {
    if ((await stat(file)).isDirectory()) throw new Error(`${file} is a folder`);
    return (await open(file)).createReadStream();
  } catch (error) {
    throw new UserError(`Cannot read the backup: ${messageOf(error)}`);
  }
}

async function verifyFile(file: string, options: { readonly json?: boolean }): Promise<void> {
  const { verifyBackup } = await import('@paceline/store');
  const backup = await openBackup(file);
  const { createdAtMs, ...found } = await inTemporaryDir((dataDir) =>
    verifyBackup(backup, { dataDir, workerFile: SQLITE_WORKER_URL }),
  );
  const createdAt = timeText(createdAtMs);
  warnOfDamage(found);
  show(options, { file, createdAt, ...found }, () => [
    `${file === '-' ? 'The backup' : file} is whole, and restores ${countsText(found)}.`,
    ...fields({ Taken: createdAt, Format: found.format, Framework: found.frameworkId, 'Live tasks': found.liveTasks }),
  ]);
}

async function restoreFrom(file: string, options: StoreFlags & { readonly json?: boolean }): Promise<void> {
  const read = (): Promise<Readable> => openBackup(file);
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
