// A Unix socket on which the scheduler's own user asks for a reload, and hears the outcome. It takes no token, so it
// works from a unit file, and when the tokens or the certificate are what is broken.
import { once } from 'node:events';
import { chmod, lstat, mkdir, rm } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '@paceline/api';
import { messageOf } from '@paceline/mesos/errors';
import { EXIT, UserError } from '../../common/errors.js';
import type { Settings } from './table.js';

type Report = Answer<'reloadSettings'>;
type Outcome = { readonly report: Report } | { readonly refusal: string };

const REQUEST = 'reload\n';
/** The limit of macOS, which is the lowest. Some versions of Node cut a longer path short without a word. */
const MAX_PATH_BYTES = 103;
/** A service manager may ask for a reload as soon as it has started the process. */
const START_PATIENCE_MS = 5000;
const START_POLL_MS = 100;
const ANSWER_LIMIT_MS = 60_000;

export function controlSocketPath({ controlSocket }: Settings): string | undefined {
  const path = controlSocket === undefined ? undefined : resolve(controlSocket);
  if (path === undefined || Buffer.byteLength(path) <= MAX_PATH_BYTES) return path;
  throw new UserError(`${path} is too long for a socket. Give --control-socket at most ${MAX_PATH_BYTES} bytes.`);
}

/** `reload` rejects with the reason if the new settings are refused. */
export async function openControlSocket(settings: Settings, reload: () => Promise<Report>): Promise<{ close(): void }> {
  const path = controlSocketPath(settings);
  if (path === undefined) return { close: () => undefined };
  const answer = async (socket: Socket): Promise<void> => {
    const outcome: Outcome = await reload().then(
      (report) => ({ report }),
      (error: unknown) => ({ refusal: messageOf(error) }),
    );
    socket.end(JSON.stringify(outcome));
  };
  const server = createServer((socket) => {
    // A caller that stays must not keep the scheduler from exiting.
    socket.unref().on('error', () => socket.destroy());
    socket.once('data', (request) => (String(request) === REQUEST ? void answer(socket) : socket.destroy()));
  });
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await removeIfStale(path);
    await once(server.listen({ path }), 'listening');
    await chmod(path, 0o600);
  } catch (error) {
    server.close();
    throw new UserError(`Cannot listen on ${path}: ${messageOf(error)}. Choose another --control-socket.`);
  }
  return { close: () => void server.close() };
}

/** A scheduler that is killed leaves its socket behind. */
async function removeIfStale(path: string): Promise<void> {
  const existing = await lstat(path).catch(() => undefined);
  if (!existing) return;
  if (!existing.isSocket()) throw new Error('it exists, and is not a socket');
  const socket = await connectTo(path);
  socket?.destroy();
  if (socket) throw new Error('another process listens there');
  await rm(path);
}

/** Undefined if nobody listens there. */
async function connectTo(path: string): Promise<Socket | undefined> {
  const socket = connect({ path });
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    if (['ENOENT', 'ECONNREFUSED'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Rejects with the scheduler's reason if it refuses the new settings. */
export async function askForReload(path: string): Promise<Report> {
  const outcome = await exchange(path).catch((error: unknown) => {
    const remedy = 'Check that it runs with this --control-socket, and run this as its user or as root.';
    throw new UserError(`Cannot reach the scheduler at ${path}: ${messageOf(error)}.\n${remedy}`, EXIT.unreachable);
  });
  if ('refusal' in outcome) throw new UserError(outcome.refusal);
  return outcome.report;
}

async function exchange(path: string): Promise<Outcome> {
  const deadlineMs = performance.now() + START_PATIENCE_MS;
  let socket: Socket | undefined;
  while (!(socket = await connectTo(path))) {
    if (performance.now() > deadlineMs) throw new Error('nothing listens there');
    await sleep(START_POLL_MS);
  }
  const giveUp = socket.destroy.bind(socket, new Error(`it has not answered in ${ANSWER_LIMIT_MS / 1000} s`));
  socket.setTimeout(ANSWER_LIMIT_MS, giveUp).write(REQUEST);
  const answer = await text(socket);
  if (!/^\{"(report|refusal)":/.test(answer)) throw new Error('it hung up without telling the outcome');
  return JSON.parse(answer) as Outcome;
}
