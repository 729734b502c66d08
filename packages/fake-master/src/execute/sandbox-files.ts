// What an agent answers about files, given their real paths.
import { open, readdir, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';

const MAX_READ_BYTES = 16 * 4096;

export async function readFilePart(real: string, offset: number, length: number): Promise<object> {
  if ((await stat(real)).isDirectory()) throw new Error('Cannot read a directory.');
  const file = await open(real);
  try {
    const { size } = await file.stat();
    const wanted = Math.max(0, Math.min(length, MAX_READ_BYTES, size - offset));
    const { buffer, bytesRead } = await file.read(Buffer.alloc(wanted), 0, wanted, offset);
    return { size, data: buffer.toString('base64', 0, bytesRead) };
  } finally {
    await file.close();
  }
}

/** As in Mesos, a link is listed as what it leads to, a broken one is left out, and a file has no entries. */
export async function listFolder(real: string, path: string): Promise<object> {
  const names = await readdir(real).catch(() => []);
  const infos = await Promise.all(
    names.sort().map((name) =>
      stat(join(real, name)).then(
        ({ nlink, size, mtimeMs, mode, uid, gid }) => {
          const mtime = { nanoseconds: Math.floor(mtimeMs / 1000) * 1e9 };
          return [{ path: posix.join(path, name), nlink, size, mtime, mode, uid: String(uid), gid: String(gid) }];
        },
        () => [],
      ),
    ),
  );
  return infos.flat().length === 0 ? {} : { file_infos: infos.flat() };
}
