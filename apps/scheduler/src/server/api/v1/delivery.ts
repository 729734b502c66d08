import { finished } from 'node:stream';
import type { FastifyReply } from 'fastify';

const READING_LIMIT_MS = 120_000;

/**
 * Calls back if the caller takes the whole answer. A finished write proves little, since the system buffers megabytes.
 * So we end only our side of the connection: a caller that leaves with bytes unread then resets it.
 */
export function onDelivered(reply: FastifyReply, act: () => void): void {
  const { socket } = reply.request.raw;
  reply.header('connection', 'close');
  // The HTTP server calls this after the last answer of a connection, and it would close both sides.
  socket.destroySoon = () => void socket.setTimeout(READING_LIMIT_MS).end();
  finished(reply.raw, (error) => {
    if (!error && reply.statusCode === 200) socket.once('end', act);
  });
}
