// Lets `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isInstalled = modifiedMs('node_modules/.package-lock.json') >= modifiedMs('package-lock.json');

// Installing builds too, through `prepare`. Both write to stderr, which keeps stdout for the program.
const args = isInstalled ? ['run', 'build'] : ['ci', '--include=dev'];
process.exitCode = spawnSync('npm', args, { stdio: ['ignore', 2, 2] }).status ?? 1;
