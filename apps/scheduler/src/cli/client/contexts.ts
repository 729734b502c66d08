// The file that gives a name to each cluster's addresses, token file and authority.
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from '@paceline/mesos/errors';
import { UserError } from '../../common/errors.js';
import { readFileOf } from '../../common/read-file.js';

export interface Context {
  readonly name: string;
  /** As `--url` takes it. */
  readonly url: string;
  readonly tokenFile?: string | undefined;
  readonly ca?: string | undefined;
}

export interface Contexts {
  readonly current?: string | undefined;
  readonly contexts: readonly Context[];
}

export async function readContexts(): Promise<Contexts> {
  const file = contextsFile();
  if (!existsSync(file)) return { contexts: [] };
  const text = await readFileOf('contexts', file);
  try {
    const saved: unknown = JSON.parse(text);
    if (isContexts(saved)) return saved;
  } catch {
    // The parser's message quotes the text, where somebody may have pasted a token.
  }
  throw new UserError(`${file} is not as "paceline context set" writes it. Correct it, or remove it and start again.`);
}

/** Other commands see the old file or the new one, and never a part. */
export async function writeContexts(contexts: Contexts): Promise<void> {
  const file = contextsFile();
  // Imported on use, since every command reads the contexts and few write them.
  const { default: writeFileAtomic } = await import('write-file-atomic');
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFileAtomic(file, `${JSON.stringify(contexts, undefined, 2)}\n`, { mode: 0o600 });
  } catch (error) {
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}. Check HOME.`);
  }
}

export function contextNamed({ contexts }: Contexts, name: string): Context {
  const context = contexts.find((each) => each.name === name);
  if (context) return context;
  throw new UserError(`No context is named ${JSON.stringify(name)}. "paceline context list" shows those that exist.`);
}

/** The context of a command that has no `--context`. */
export function defaultContextName({ current }: Contexts): string | undefined {
  return variable('PACELINE_CONTEXT') ?? current;
}

/** An empty variable counts as unset. */
export function variable(name: `PACELINE_${string}`): string | undefined {
  const value = process.env[name];
  return value?.trim() ? value : undefined;
}

function contextsFile(): string {
  return join(homedir(), '.paceline', 'contexts.json');
}

function isContexts(saved: unknown): saved is Contexts {
  const isText = (value: unknown): boolean => typeof value === 'string';
  const isContext = (context: unknown): boolean => {
    const { name, url, tokenFile = '', ca = '' } = Object(context) as Record<string, unknown>;
    return [name, url, tokenFile, ca].every(isText);
  };
  const { current = '', contexts } = Object(saved) as Record<string, unknown>;
  return isText(current) && Array.isArray(contexts) && contexts.every(isContext);
}
