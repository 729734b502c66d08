// The real `paceline serve`, in a process of its own.
import { join } from 'node:path';
import { readText } from '@paceline/text/file';
import { SCHEDULER_PATH } from '../paths.js';
import { ApiClient } from './api-client.js';
import { Child } from './child.js';
import { HOLD_PROBE_ARGS } from './hold-meter.js';
import type { Scope } from './scope.js';
import type { PreparedSetup } from './setup.js';

export interface SchedulerProcess {
  readonly child: Child;
  readonly api: ApiClient;
  /** Undefined on PostgreSQL. */
  readonly dataDir: string | undefined;
}

/** Returns once the scheduler leads and is subscribed. */
export async function startScheduler(scope: Scope, setup: PreparedSetup): Promise<SchedulerProcess> {
  const scheduler = await startStandby(scope, setup);
  await scope.until('the scheduler to subscribe', () => scheduler.api.isReady());
  return scheduler;
}

/** Returns once the API listens, whether or not the scheduler leads. */
export async function startStandby(scope: Scope, setup: PreparedSetup): Promise<SchedulerProcess> {
  const { masterUrl, storeUrl, workers, recordPath, probesHolds, profile, serveArg = [] } = setup;
  const dataDir = storeUrl === undefined ? join(await scope.makeTempDir(), 'data') : undefined;
  const args = [SCHEDULER_PATH, 'serve', '--master', masterUrl, '--listen', '127.0.0.1:0'];
  if (profile !== undefined) args.unshift('--cpu-prof', '--cpu-prof-dir', profile);
  if (probesHolds) args.unshift(...HOLD_PROBE_ARGS);
  const flags = { '--data-dir': dataDir, '--workers': workers, '--record': recordPath };
  for (const [flag, value] of Object.entries(flags)) if (value !== undefined) args.push(flag, String(value));

  let url = '';
  let tokenFile: string | undefined;
  const child = new Child(scope, process.execPath, [...args, ...serveArg], {
    name: 'The scheduler',
    ipc: probesHolds === true,
    // The URL holds a password, which a command line would show to every user.
    env: { ...withoutSettings(process.env), PACELINE_STORE: storeUrl, PACELINE_HANDOVER_TIME: '0s' },
    // An orderly stop completes a trace or a profile.
    stopSignal: 'SIGTERM',
    onLine: (line) => {
      if (url !== '' || !/"msg":"listening"| listening url=/.test(line)) return;
      url = fieldOf(line, 'url') ?? '';
      tokenFile = fieldOf(line, 'tokenFile');
    },
  });
  await scope.until('the scheduler to listen', () => url !== '');
  // Where the scheduler cannot tell who is calling, it writes a token for its own user.
  const token = tokenFile === undefined ? undefined : (await readText(tokenFile)).trim();
  return { child, api: new ApiClient(url, token), dataDir };
}

/** In either log format, since `--serve-arg` may choose one. */
function fieldOf(line: string, name: 'url' | 'tokenFile'): string | undefined {
  if (line.startsWith('{')) return (JSON.parse(line) as Partial<Record<string, string>>)[name];
  const [, quoted, bare] = new RegExp(String.raw` ${name}=(?:("(?:[^"\\]|\\.)*")|(\S+))`).exec(line) ?? [];
  return quoted === undefined ? bare : (JSON.parse(quoted) as string);
}

/** An operator's shell may name a production store, master or configuration file. */
function withoutSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('PACELINE_')));
}
