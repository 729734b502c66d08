// Gathers the settings from flags, variables and the file. A reload does it again before it changes anything.
import { readBytesOf } from '../../common/read-file.js';
import { fromFile, MAX_CONFIG_MIB } from './file.js';
import type { ServeFlags } from './flags.js';
import { fromEnvironment, fromFlags, resolveSettings, type Source } from './resolve.js';
import type { Settings } from './table.js';

export interface Invocation {
  readonly flags: ServeFlags;
  readonly env: NodeJS.ProcessEnv;
}

export async function loadSettings(invocation: Invocation): Promise<Settings> {
  return resolveSettings(await loadSources(invocation));
}

/** In the order of their rank. */
export async function loadSources({ flags, env }: Invocation): Promise<Source[]> {
  const sources = [fromFlags(flags), fromEnvironment(env)];
  const file = flags.config ?? env.PACELINE_CONFIG;
  if (file) sources.push(fromFile(await readBytesOf('--config', file, MAX_CONFIG_MIB), file));
  return sources;
}
