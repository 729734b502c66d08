// Gathers the settings from flags, variables and the file. A reload does it again before it changes anything.
import { fromFile } from './file.js';
import type { ServeFlags } from './flags.js';
import { readFileOf } from '../../common/read-file.js';
import { fromEnvironment, fromFlags, resolveSettings } from './resolve.js';
import type { Settings } from './table.js';

export interface Invocation {
  readonly flags: ServeFlags;
  readonly env: NodeJS.ProcessEnv;
}

export async function loadSettings({ flags, env }: Invocation): Promise<Settings> {
  const sources = [fromFlags(flags), fromEnvironment(env)];
  const file = flags.config ?? env.PACELINE_CONFIG;
  if (file) sources.push(fromFile(await readFileOf('--config', file), file));
  return resolveSettings(sources);
}
