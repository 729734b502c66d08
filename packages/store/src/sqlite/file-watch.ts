// SQLite goes on writing to a file that has been removed or replaced, and reports success. This notices.
import { closeSync, openSync, statSync, type Stats } from 'node:fs';
import { databaseFingerprint, logFingerprint } from './fingerprint.js';

/** The `code` of the errors thrown here. */
export const FILE_LOST = 'PACELINE_FILE_LOST';

interface Watched {
  readonly path: string;
  /** Given if only the writer changes its contents. */
  readonly fingerprintOf?: (fd: number, sizeBytes: number) => string;
  seen?: Stats | undefined;
  fingerprint?: string | undefined;
  /** Stays open, since closing any descriptor of a file releases the locks that SQLite holds on it. */
  fd?: number;
}

export type LogPosition = [busy: number, frames: number, checkpointedFrames: number];

export class FileWatch {
  readonly #files: readonly Watched[];
  readonly #readLogPosition: () => LogPosition;
  readonly #checkPages: () => void;
  #logPosition: LogPosition = [0, 0, 0];

  constructor(databaseFile: string, lockFile: string, readLogPosition: () => LogPosition, checkPages: () => void) {
    this.#files = [
      { path: databaseFile, fingerprintOf: databaseFingerprint },
      { path: `${databaseFile}-wal`, fingerprintOf: (fd) => logFingerprint(fd, this.#logPosition[1]) },
      { path: `${databaseFile}-shm` },
      { path: lockFile },
    ];
    this.#readLogPosition = readLogPosition;
    this.#checkPages = checkPages;
    this.noteOwnWrite();
  }

  /** Throws unless each path still leads to the file that is open. */
  expectInPlace(): void {
    for (const file of this.#files) statInPlace(file);
  }

  /** Also throws if the data has changed since our last write, as when a copy is written over it. */
  expectUntouched(): void {
    const changed = this.#files.filter((file) => !looksAlike(statInPlace(file), file.seen) && file.fingerprintOf);
    if (changed.length === 0) return;
    // A checkpoint by another SQLite program changes the files too, harmlessly, and moves the log's position.
    if (String(this.#readLogPosition()) === String(this.#logPosition)) {
      for (const file of changed) {
        if (statInPlace(file)?.size !== file.seen?.size || fingerprint(file) !== file.fingerprint) {
          throw lost(`${file.path} was overwritten or cut while in use, and may be damaged`);
        }
      }
      // Most likely only the times were set, as by `touch`. But a fingerprint leaves out most of a large file.
      this.#checkPages();
    }
    this.noteOwnWrite();
  }

  /** Throws as `expectInPlace` does, since the write may then have gone nowhere. */
  noteOwnWrite(): void {
    this.#logPosition = this.#readLogPosition();
    for (const file of this.#files) {
      const before = file.seen;
      file.seen = statInPlace(file);
      // Two writes can share a time, so the log is always read. The database changes only at a checkpoint.
      if (file.fingerprintOf !== databaseFingerprint || !looksAlike(file.seen, before))
        file.fingerprint = fingerprint(file);
    }
  }

  /** Call after the connection has closed. */
  close(): void {
    for (const { fd } of this.#files) if (fd !== undefined) closeSync(fd);
  }
}

function looksAlike(a: Stats | undefined, b: Stats | undefined): boolean {
  return a?.size === b?.size && a?.mtimeMs === b?.mtimeMs;
}

function fingerprint(file: Watched): string | undefined {
  return file.seen && file.fingerprintOf?.((file.fd ??= openSync(file.path, 'r')), file.seen.size);
}

function statInPlace({ path, seen }: Watched): Stats | undefined {
  const now = statSync(path, { throwIfNoEntry: false });
  if (seen === undefined || (now?.ino === seen.ino && now.dev === seen.dev)) return now;
  throw lost(`${path} was ${now === undefined ? 'removed' : 'replaced'} while in use`);
}

function lost(message: string): Error {
  return Object.assign(new Error(message), { code: FILE_LOST });
}
