// Ends a cluster's processes and removes its folder once its input closes, which a test's death does too.
import { rmSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { killMarked } from './marked-processes.js';

const [folder] = process.argv.slice(2);
await text(process.stdin);
await killMarked(folder);
rmSync(folder, { recursive: true, force: true });
