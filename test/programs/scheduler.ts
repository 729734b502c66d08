// Starts the built `paceline` program as real processes on loopback. Whatever a test starts ends with that test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from '@paceline/api';
import { nodeTransport } from '@paceline/api/node';
import { afterwards, temporaryDir } from '@paceline/testkit/temporary';

export { stopAll, temporaryDir } from '@paceline/testkit/temporary';

export const PACELINE = fileURLToPath(new URL('../../bin/paceline.js', import.meta.url));

const WAIT_LIMIT_MS = 40_000;

/** Resolves with the first result that is truthy. */
export async function until<Result>(check: () => Result | Promise<Result>, explain = () => String(check)) {
  const deadlineMs = Date.now() + WAIT_LIMIT_MS;
  while (true) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadlineMs) throw new Error(`Waited in vain for ${explain()}`);
    await sleep(20);
  }
}

/** Runs `paceline ARGS`, with none of the caller's PACELINE_ variables. */
export function startProgram(args: string[], { env = {}, cwd = undefined as string | undefined } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('PACELINE_'));
  const child = spawn(process.execPath, [PACELINE, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const lines: string[] = [];
  let stderr = '';
  let hasEnded = false;
  createInterface({ input: child.stdout }).on('line', (line) => lines.push(line));
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const ended = once(child, 'close').then(([code, signal]) => {
    hasEnded = true;
    return { code, signal, stdout: lines.join('\n'), stderr };
  });
  const lastWords = () => `${lines.slice(-15).join('\n')}\n${stderr}`;

  const program = {
    pid: child.pid!,
    /** Of standard output, so far. */
    lines,
    ended,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      child.kill('SIGCONT');
      return ended;
    },
    /** Like `until`, but it fails as soon as the process has ended, and shows its last output. */
    until: <Result>(check: () => Result | Promise<Result>, what = () => String(check)) =>
      until(
        async () => {
          const hadEnded = hasEnded;
          const result = await check();
          if (!result && hadEnded) throw new Error(`paceline ${args[0]} ended before ${what()}\n${lastWords()}`);
          return result;
        },
        () => `${what()}\n${lastWords()}`,
      ),
    /** The first URL that it prints. */
    findUrl: () => program.until(() => /https?:\/\/[\w.:[\]-]+:\d+/.exec(lines.join('\n') + stderr)?.[0]),
  };
  afterwards(async () => {
    const impatience = setTimeout(() => child.kill('SIGKILL'), 15_000);
    await program.stop();
    clearTimeout(impatience);
  });
  return program;
}

/** `args` are further flags of `paceline fake-master`, such as `--execute`. */
export async function startFakeMaster({ agents = 3, args = [] as string[], env = {} } = {}) {
  const flags = ['--listen', '127.0.0.1:0', '--agents', String(agents), '--allocation-interval', '20ms'];
  const program = startProgram(['fake-master', ...flags, ...args], { env });
  return { ...program, url: await program.findUrl() };
}

export interface SchedulerOptions {
  /** The master's address. */
  master: string;
  /** By default a new temporary one. Pass an earlier scheduler's to restart it. */
  dataDir?: string;
  /** A PostgreSQL URL, in place of a data directory. */
  store?: string;
  /** Further flags of `paceline serve`. */
  args?: string[];
  env?: Record<string, string>;
  /** Sent with each request. */
  token?: string;
  /** False for a standby, or where the master is not meant to answer. */
  waitUntilReady?: boolean;
}

export async function startScheduler(options: SchedulerOptions) {
  const { master, store, args = [], env, token, waitUntilReady = true } = options;
  const dataDir = store ? undefined : (options.dataDir ?? join(temporaryDir(), 'data'));
  const storeFlags = store ? [] : ['--data-dir', dataDir!];
  const program = startProgram(['serve', '--master', master, '--listen', '127.0.0.1:0', ...storeFlags, ...args], {
    // A flag may hold no password. A leader that is stopped exits at once, unless the test is about its handover.
    env: { PACELINE_STORE: store, PACELINE_HANDOVER_TIME: '0s', ...env },
  });

  /** The log's entries so far: all, or those with one message. */
  const logs = (msg?: string) =>
    program.lines.map((line) => JSON.parse(line)).filter((entry) => msg === undefined || entry.msg === msg);
  const { url, tokenFile } = await program.until(() => logs('listening')[0]);
  const api = apiAt(url, token ?? (tokenFile && readFileSync(tokenFile, 'utf8').trim()));
  const scheduler = {
    ...program,
    ...api,
    url: url as string,
    dataDir,
    logs,
    untilReady: () => program.until(async () => (await api.call('checkReadiness').catch(() => {}))?.ready),
    /** Resolves with the job once it passes the check. */
    untilJob(name: string, check: (job) => unknown) {
      let job;
      return program.until(
        async () => check((job = await api.call('getJob', { name }))) && job,
        () => `${String(check)}, with ${JSON.stringify({ ...job, spec: undefined })}`,
      );
    },
    /** Sends SIGHUP, and resolves with the log's entry on the outcome. */
    reload() {
      const outcomes = () => logs().filter(({ msg }) => /^(not )?reloaded/.test(msg));
      const before = outcomes().length;
      program.signal('SIGHUP');
      return program.until(() => outcomes()[before]);
    },
  };
  if (waitUntilReady) await scheduler.untilReady();
  return scheduler;
}

/** A fake master and a scheduler that is subscribed to it. */
export async function startCluster({
  agents = 3,
  masterArgs = [] as string[],
  ...options
}: Partial<SchedulerOptions> & { agents?: number; masterArgs?: string[] } = {}) {
  const master = await startFakeMaster({ agents, args: masterArgs });
  return { master, scheduler: await startScheduler({ master: master.url, ...options }) };
}

/** The API's client, which follows no redirect, with ways to ask by method and path for tests of the HTTP itself. */
export function apiAt(url: string, token?: string) {
  const client = new Client(nodeTransport({ url, token }));
  /** An object is sent as JSON, and a JSON answer is parsed. */
  async function request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const sent = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
    const { status, message, text } = await client.transport({ method, path, headers, body: sent });
    const answer = await text();
    const isJson = message.headers['content-type']?.includes('json');
    return { status, headers: new Headers(message.headers), body: isJson ? JSON.parse(answer) : answer };
  }
  /** Resolves with the body, and rejects unless the request succeeded. */
  async function send(method: string, path: string, body?: unknown) {
    const answer = await request(method, path, body);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer.body;
  }
  return {
    call: client.call.bind(client),
    request,
    send,
    get: (path: string) => send('GET', path),
    submit: (job) => client.call('submitJob', { name: job.name, body: job }),
    /** Each sample by its name and labels, such as `paceline_acks_total{result="sent"}`. */
    async metrics(): Promise<Record<string, number>> {
      const samples = (await client.call('getMetrics')).matchAll(/^(\w\S*(?:\{.*\})?) (\S+)$/gm);
      return Object.fromEntries(Array.from(samples, ([, name, value]) => [name, Number(value)]));
    },
  };
}
