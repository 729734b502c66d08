import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { BackupCounts } from '@paceline/store';
import type { Command } from 'commander';
import { clientCommand, connect, type ClientOptions } from '../cli/connection.js';
import { counted } from '../cli/format.js';
import { withExamples } from '../cli/help.js';
import { show } from '../cli/output.js';
import { messageOf, UserError } from '../errors.js';
import { namesStore, withStore, withStoreFlags, type StoreFlags } from './store-flags.js';

interface BackupOptions extends ClientOptions, StoreFlags {
  readonly force?: boolean;
}

export function addBackupCommands(program: Command): void {
  const backup = withStoreFlags(clientCommand(program, 'backup'))
    .description('save the state of a running scheduler, or of a store that you name')
    .argument('<file>', 'where to write it, or - for stdout')
    .option('--force', 'replace the file if it exists');
  withExamples(backup, 'backup monday.jsonl.gz', 'backup monday.jsonl.gz --data-dir /var/lib/paceline').action(backUp);

  const restore = withStoreFlags(program.command('restore'))
    .description('fill an empty store from a backup')
    .argument('<file>', 'the backup, or - for stdin')
    .option('--json', 'print JSON');
  withExamples(restore, 'restore monday.jsonl.gz --data-dir restored').action(restoreFrom);
}

async function backUp(file: string, options: BackupOptions): Promise<void> {
  const withBackup = async (use: (backup: Readable) => Promise<void>): Promise<void> =>
    namesStore(options)
      ? withStore(options, 'read', (store) => use(store.backup()))
      : use(await connect(options).open('GET', '/v1/backup'));

  if (file === '-') {
    if (process.stdout.isTTY) throw new UserError('A backup is not text. Name a file, or redirect the output.');
    return withBackup((backup) => pipeline(backup, process.stdout));
  }
  if (existsSync(file) && !options.force) throw new UserError(`${file} exists. Choose another name, or add --force.`);

  // The name appears only once the whole backup is on disk and has been read back.
  const partial = `${file}.${randomUUID().slice(0, 8)}.partial`;
  try {
    await withBackup((backup) =>
      pipeline(backup, createWriteStream(partial, { flags: 'wx', mode: 0o600, flush: true })).catch(
        (error: unknown) => {
          throw new UserError(`Cannot save the backup as ${file}: ${messageOf(error)}`);
        },
      ),
    );
    const { checkBackup } = await import('@paceline/store');
    const counts = await checkBackup(createReadStream(partial));
    await rename(partial, file);
    show(options, { file, ...counts }, () => [`Saved ${countsText(counts)} to ${file}.`]);
  } finally {
    await rm(partial, { force: true });
  }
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
  show(options, counts, () => [
    `Restored ${countsText(counts)}. A scheduler on this store will not contact Mesos until you tell it to.`,
    'Start one with "paceline serve", and then see "paceline recovery status".',
  ]);
}

function countsText({ jobs, tasks }: BackupCounts): string {
  return `${counted(jobs, 'job')} and ${counted(tasks, 'task')}`;
}
