// Files and folders that end with the test that made them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestRunner, onTestFinished } from 'vitest';

const leftovers = new Set<() => unknown>();

/** Call it in `afterAll`, for what was started in `beforeAll`. */
export async function stopAll() {
  for (const cleanUp of [...leftovers].reverse()) await cleanUp();
  leftovers.clear();
}

export function afterwards(cleanUp: () => unknown) {
  if (TestRunner.getCurrentTest()) onTestFinished(async () => void (await cleanUp()));
  else leftovers.add(cleanUp);
}

export function temporaryDir() {
  const dir = mkdtempSync(join(tmpdir(), 'paceline-test-'));
  afterwards(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Text and bytes are written as they are, and anything else as JSON. Returns the file's path. */
export function fileWith(content: unknown, name = 'file', dir = temporaryDir()) {
  const file = join(dir, name);
  writeFileSync(file, typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content));
  return file;
}
