import { buildConnector } from 'undici';

/** Connects sockets that write once for each turn of the event loop: a system call costs more than a small request. */
export function corkedConnector(options: buildConnector.BuildOptions): buildConnector.connector {
  const connect = buildConnector(options);
  return (target, callback) => {
    connect(target, (...result) => {
      const [, socket] = result;
      if (socket) {
        const cork = socket.cork.bind(socket);
        const uncork = socket.uncork.bind(socket);
        // undici corks around each request.
        socket.cork = () => {
          if (socket.writableCorked > 0) return;
          cork();
          setImmediate(uncork);
        };
        socket.uncork = () => undefined;
      }
      callback(...result);
    });
  };
}
