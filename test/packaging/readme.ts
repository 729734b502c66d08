import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The first `ts` block of a package's README, which is also valid JavaScript. */
export function firstExample(folder) {
  const example = /^```ts\r?\n(.*?)^```/ms.exec(readFileSync(join(folder, 'README.md'), 'utf8'))?.[1];
  if (!example) throw new Error(`The README in ${folder} has no example.`);
  return example;
}
