import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

const JOB_FILE_NAME = /^[^.].*\.(ya?ml|json)$/is;

/** The job files directly in a folder, in the order of their names. Any other path stands for itself. */
export async function jobFilesAt(path: string): Promise<string[]> {
  if (path === '-' || !(await isFolder(path))) return [path];
  const names = (await readdir(path)).filter((name) => JOB_FILE_NAME.test(name)).sort();
  const files: string[] = [];
  for (const name of names) if (!(await isFolder(join(path, name)))) files.push(join(path, name));
  if (files.length > 0) return files;
  throw new Error('it is a folder with no .yaml, .yml or .json file. Hidden files and subfolders are not read.');
}

/** Follows links. Whatever is wrong with a path is reported when it is read. */
function isFolder(path: string): Promise<boolean> {
  return stat(path).then(
    (stats) => stats.isDirectory(),
    () => false,
  );
}
