// The three ways to tell who is calling: by token, by the user who owns the connection, or not at all.
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { localUserName } from '../../common/local-user.js';
import { peerUserId } from './peer-user.js';
import { Problem } from './problems.js';
import { identify, tokenOf, type Caller, type Token } from './tokens.js';

/** Answers with the caller, or with why there is none. It never rejects. */
export type Gate = (request: IncomingMessage) => Caller | Problem | Promise<Caller | Problem>;

export const ANONYMOUS: Caller = { name: 'anonymous', access: 'admin' };

const PROXY_HEADERS = ['forwarded', 'via', 'x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip'];
const GIVE_TOKENS = 'To let others in, start it with --tokens-file.';

export const openGate: Gate = () => ANONYMOUS;

export function isProxied(headers: IncomingMessage['headers']): boolean {
  return PROXY_HEADERS.some((name) => name in headers);
}

export function tokenGate(tokens: readonly Token[]): Gate {
  return ({ headers }) =>
    identify(tokens, headers.authorization) ??
    new Problem('unauthorized', 'The token is missing or wrong. Send it as "Authorization: Bearer TOKEN".');
}

export function ownerTokenGate(secret: string): Gate {
  const tokens = [tokenOf(owner(), secret)];
  const message =
    "This scheduler serves only its own user. Send the token that it wrote to .paceline in that user's home, " +
    `as "Authorization: Bearer TOKEN". ${GIVE_TOKENS}`;
  return ({ headers }) => identify(tokens, headers.authorization) ?? new Problem('unauthorized', message);
}

/** Lets in the connections of our own user and of root. For Linux only. */
export function localUserGate(): Gate {
  const admins = new Map<number | undefined, Caller>([[0, { name: 'root', access: 'admin' }]]);
  admins.set(process.geteuid?.() ?? 0, owner());
  const callerOf = (uid: number | undefined): Caller | Problem => {
    const stranger = uid === undefined ? 'it cannot tell whose this connection is' : `this is user ${uid}`;
    const message = `This scheduler serves only its own user and root, and ${stranger}. ${GIVE_TOKENS}`;
    return admins.get(uid) ?? new Problem('forbidden', message);
  };
  const callers = new WeakMap<Socket, ReturnType<Gate>>();

  return ({ socket, headers }) => {
    // A proxy that runs as root would make an admin of everyone who can reach it.
    if (isProxied(headers)) {
      return new Problem('forbidden', `This scheduler cannot tell who calls through a proxy. ${GIVE_TOKENS}`);
    }
    const known = callers.get(socket);
    if (known) return known;
    // Node hangs up as soon as it reads the end of a client's input, which socat sends right behind its request.
    // So nothing is read until the request can be answered, though the HTTP parser resumes the socket.
    const hold = (): void => void socket.pause();
    socket.pause().on('resume', hold);
    const finding = peerUserId(socket).then((uid) => {
      socket.off('resume', hold).resume();
      const caller = callerOf(uid);
      callers.set(socket, caller);
      return caller;
    });
    callers.set(socket, finding);
    return finding;
  };
}

function owner(): Caller {
  return { name: localUserName(), access: 'admin' };
}
