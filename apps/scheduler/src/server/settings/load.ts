// Gathers the settings from flags, variables and the file. A reload does it again before it changes anything.
import { messageOf } from '@paceline/mesos/errors';
import { readBytes } from '@paceline/text/file';
import { UserError } from '../../common/errors.js';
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
  if (!file) return sources;
  const bytes = await readBytes(file, MAX_CONFIG_MIB).catch((error: unknown) => {
    throw new UserError(`Cannot read ${file}, the file of --config: ${messageOf(error)}.`);
  });
  return [...sources, fromFile(bytes, file)];
}
