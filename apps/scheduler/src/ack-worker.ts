// The thread that encodes acks, owns their sockets and reads their answers.
import { AckChannel, type AckRoute, type MesosError } from '@paceline/mesos';
import type { PackedIds } from '@paceline/mesos/codec';

export interface AckOrder {
  /** Tells one stream from the next. */
  readonly stream: number;
  readonly route: AckRoute;
  /** Without batches, the stream has ended. */
  readonly batches?: readonly { readonly acks: PackedIds; readonly deadlineMs: number }[];
}

/** An error would lose its fields on the way between threads. */
export type Failure = Pick<MesosError, 'code' | 'message' | 'mayHaveLanded'>;

export interface AckResult {
  /** For each batch, by the index of the ack. */
  readonly failures: readonly ReadonlyMap<number, Failure>[];
  /** Set once an answer has shown that the master dropped the stream. */
  readonly gone?: Failure | undefined;
}

interface Stream {
  readonly channel: AckChannel;
  gone?: Failure;
}

const streams = new Map<number, Stream>();

const failureOf = ({ code, message, mayHaveLanded }: MesosError): Failure => ({ code, message, mayHaveLanded });

function open(id: number, route: AckRoute): Stream {
  const stream: Stream = {
    channel: new AckChannel(route, (cause) => {
      stream.gone ??= failureOf(cause);
      // This ends every order at once, so that the main thread hears of it.
      void stream.channel.close();
    }),
  };
  streams.set(id, stream);
  return stream;
}

export default async function carryOut({ stream: id, route, batches }: AckOrder): Promise<AckResult> {
  const stream = streams.get(id) ?? open(id, route);
  if (!batches) {
    streams.delete(id);
    await stream.channel.close();
    return { failures: [] };
  }
  const sending = batches.map(
    ({ acks, deadlineMs }) =>
      new Promise<ReadonlyMap<number, MesosError>>((resolve) => stream.channel.send(acks, resolve, deadlineMs)),
  );
  const failures = (await Promise.all(sending)).map(
    (errors) => new Map([...errors].map(([index, error]) => [index, failureOf(error)])),
  );
  return { failures, gone: stream.gone };
}
