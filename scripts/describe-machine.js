// Prints what a test's result depends on outside the repository, and nx reruns cached tests when it changes.
// So a test that was skipped for want of a server runs once that server is installed.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const { PATH = '', PACELINE_OUTSIDE_DATA } = process.env;
const filesIn = (folder) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).map((file) => join(folder, file)) : [];

// Installing a program changes a folder on the PATH, or Debian's list of packages. npm adds folders of its own.
const programs = [
  ...PATH.split(delimiter).filter((folder) => !folder.includes('node_modules')),
  '/var/lib/dpkg/status',
];
const outsideData = PACELINE_OUTSIDE_DATA
  ? ['job-files', 'traces'].flatMap((name) => filesIn(join(PACELINE_OUTSIDE_DATA, name)))
  : [];

console.log(process.version, process.platform, process.arch, process.getuid?.());
for (const path of new Set([...programs, ...outsideData])) {
  if (existsSync(path)) console.log(path, statSync(path).mtimeMs);
}
