// Files that the program finds at run time. This module lies as deep as the bundle's chunks, so each
// relative path holds both in the source tree and in dist/.
import { fileURLToPath } from 'node:url';

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

export const SCHEDULER_PATH = pathOf('../../bin/paceline.js');
export const MASTER_PATH = pathOf('../dist/master-main.js');
export const LOOP_PATH = pathOf('../dist/loop.js');
export const HOLD_PROBE_PATH = pathOf('../dist/hold-probe.js');
/** Only a checkout has it. */
export const EXAMPLE_FRAMEWORK_PATH = pathOf('../../examples/framework/dist/main.js');
export const GO_PEER_DIR = pathOf('../peers/mesos-go');
