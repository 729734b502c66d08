// The benchmark's end of the probe that times a process's event loop from inside.
import { pathToFileURL } from 'node:url';
import { HOLD_PROBE_PATH } from '../paths.js';
import type { Child } from './child.js';
import type { Holds } from './holds.js';
import type { Scope } from './scope.js';

/** For Node. The process also needs a channel for `process.send`. */
export const HOLD_PROBE_ARGS: readonly string[] = ['--import', pathToFileURL(HOLD_PROBE_PATH).href];

/** The longest holds since the last call. */
export async function takeHolds(scope: Scope, child: Child): Promise<Holds> {
  let holds: Holds | undefined;
  child.process.once('message', (answer: Holds) => (holds = answer));
  child.process.send('take');
  await scope.until('the probe of the event loop to answer', () => holds !== undefined);
  return holds as Holds;
}
