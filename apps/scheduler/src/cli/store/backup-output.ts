// Where a backup goes. It holds the jobs' environment values, so only its owner may read it.
import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, fchmodSync, fstatSync, lstatSync, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '@paceline/mesos/errors';
import type { BackupCounts } from '@paceline/store';
import { UserError } from '../../common/errors.js';

/** Resolves only if the backup was whole. */
export type SaveBackup = (backup: Readable) => Promise<BackupCounts>;

const OWNER_ONLY = 0o600;

export function standardOutput(): SaveBackup {
  const { stdout } = process;
  if (stdout.isTTY) throw new UserError('A backup is not text. Name a file, or redirect the output.');
  const target = fstatSync(stdout.fd);
  // The shell made the file, with the user's umask.
  if (target.isFile() && (target.mode & 0o077) !== 0) {
    try {
      fchmodSync(stdout.fd, OWNER_ONLY);
    } catch (error) {
      throw new UserError(`Others can read the output file, and that cannot be changed: ${messageOf(error)}.`);
    }
  }
  return async (backup) => {
    let failure: UserError | undefined;
    async function* printed(): AsyncGenerator<Buffer> {
      try {
        for await (const chunk of backup as AsyncIterable<Buffer>) {
          await new Promise<void>((resolve, reject) =>
            stdout.write(chunk, (error) => (error ? reject(error) : resolve())),
          );
          yield chunk;
        }
      } catch (error) {
        throw (failure = new UserError(`Cannot write the whole backup: ${messageOf(error)}`));
      }
    }
    const { checkBackup } = await import('@paceline/store');
    return checkBackup(Readable.from(printed())).catch((error: unknown) => {
      throw failure ?? error;
    });
  };
}

/** The name appears only once the whole backup is on disk and has been read back. */
export function backupFileAt(file: string, mayReplace: boolean): SaveBackup {
  const existing = lstatSync(file, { throwIfNoEntry: false });
  // The backup is renamed into place, which would replace a device or a link itself instead of writing to it.
  if (existing && !existing.isFile()) {
    throw new UserError(`${file} is not a regular file. Name one, or give - to write to standard output.`);
  }
  if (existing && !mayReplace) throw new UserError(`${file} exists. Choose another name, or add --force.`);
  return async (backup) => {
    const partial = `${file}.${randomUUID().slice(0, 8)}.partial`;
    try {
      await pipeline(backup, createWriteStream(partial, { flags: 'wx', mode: OWNER_ONLY, flush: true })).catch(
        (error: unknown) => {
          throw new UserError(`Cannot save the backup as ${file}: ${messageOf(error)}`);
        },
      );
      const { checkBackup } = await import('@paceline/store');
      const counts = await checkBackup(createReadStream(partial));
      if (statSync(file, { throwIfNoEntry: false })?.isFile()) await expectSameFramework(file, partial);
      await rename(partial, file);
      await flushDirectory(dirname(file));
      return counts;
    } finally {
      await rm(partial, { force: true });
    }
  };
}

/** A scheduled backup of a wrong or new store must not replace the last good one. */
async function expectSameFramework(file: string, partial: string): Promise<void> {
  const { identifyBackup } = await import('@paceline/store');
  // Opened first, so that a file that cannot be read is not taken for one that is no backup.
  const old = await identifyBackup((await open(file)).createReadStream());
  const fresh = await identifyBackup(createReadStream(partial));
  const remedy = 'It was not replaced. Check that this is the right store, and if so choose another name.';
  if (old.frameworkId !== undefined && old.frameworkId !== fresh.frameworkId) {
    const ours = fresh.frameworkId === undefined ? 'no framework' : `framework ${fresh.frameworkId}`;
    throw new UserError(`${file} is a backup of framework ${old.frameworkId}, but this store has ${ours}. ${remedy}`);
  }
  if (old.frameworkId === undefined && old.hasJobs && !fresh.hasJobs) {
    throw new UserError(`${file} is a backup with jobs, but this store has none. ${remedy}`);
  }
}

/** Makes a new name survive a power cut. */
async function flushDirectory(path: string): Promise<void> {
  // Windows cannot flush a directory, and one that takes files but cannot be listed cannot be opened.
  const directory = process.platform === 'win32' ? undefined : await open(path).catch(() => undefined);
  try {
    await directory?.sync();
  } finally {
    await directory?.close();
  }
}
