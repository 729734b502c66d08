// SQLite goes on writing to a file that has been removed or replaced, and reports success. This notices.
import { statSync, type Stats } from 'node:fs';

/** The `code` of the errors thrown here. */
export const FILE_LOST = 'PACELINE_FILE_LOST';

interface Watched {
  readonly path: string;
  /** Whether only the writer changes its contents. */
  readonly holdsData: boolean;
  seen?: Stats | undefined;
}

export class FileWatch {
  readonly #files: readonly Watched[];
  readonly #readLogPosition: () => string;
  #logPosition = '';

  constructor(databaseFile: string, lockFile: string, readLogPosition: () => string) {
    this.#files = [
      { path: databaseFile, holdsData: true },
      { path: `${databaseFile}-wal`, holdsData: true },
      { path: `${databaseFile}-shm`, holdsData: false },
      { path: lockFile, holdsData: false },
    ];
    this.#readLogPosition = readLogPosition;
    this.noteOwnWrite();
  }

  /** Throws unless each path still leads to the file that is open. */
  expectInPlace(): void {
    for (const file of this.#files) statInPlace(file);
  }

  /** Also throws if the data has changed since our last write, as when a copy is written over it. */
  expectUntouched(): void {
    for (const file of this.#files) {
      const { path, holdsData, seen } = file;
      const now = statInPlace(file);
      if (!holdsData || (now?.size === seen?.size && now?.mtimeMs === seen?.mtimeMs)) continue;
      // A checkpoint by another SQLite program changes the files too, harmlessly, and moves the log's position.
      if (this.#readLogPosition() === this.#logPosition) {
        throw lost(`${path} was overwritten or cut while in use, and may be damaged`);
      }
      this.noteOwnWrite();
      return;
    }
  }

  /** Throws as `expectInPlace` does, since the write may then have gone nowhere. */
  noteOwnWrite(): void {
    for (const file of this.#files) file.seen = statInPlace(file);
    this.#logPosition = this.#readLogPosition();
  }
}

function statInPlace({ path, seen }: Watched): Stats | undefined {
  const now = statSync(path, { throwIfNoEntry: false });
  if (seen === undefined || (now?.ino === seen.ino && now.dev === seen.dev)) return now;
  throw lost(`${path} was ${now === undefined ? 'removed' : 'replaced'} while in use`);
}

function lost(message: string): Error {
  return Object.assign(new Error(message), { code: FILE_LOST });
}
