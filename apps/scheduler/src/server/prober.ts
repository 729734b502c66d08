// The requests of the readiness checks that Mesos does not run. They go to a task's host port, and nowhere else.
import { lookup, type LookupAddress } from 'node:dns';
import { request } from 'node:http';
import { connect, type LookupFunction, type Socket } from 'node:net';
import type { Prober } from '@paceline/engine';
import type { CheckResult } from '@paceline/mesos/codec';
import type { Probe } from '@paceline/planner';

/** With the bound on headers, this is all that a task can make the scheduler read. */
const MAX_INTERIM_ANSWERS = 8;
const MAX_HEADER_BYTES = 64 * 1024;
const NO_CONNECTION: CheckResult = { connected: false };

type Finish = (result: CheckResult) => void;
type LookupCallback = Parameters<LookupFunction>[2];

export class NetworkProber implements Prober {
  /** A look-up cannot be called off, so probes share one for each host, or a silent resolver would pile them up. */
  readonly #lookups = new Map<string, Set<LookupCallback>>();

  probe(probe: Probe, signal: AbortSignal): Promise<CheckResult> {
    return new Promise((resolve) => {
      const lookUp: LookupFunction = (hostname, _options, done) => this.#lookUp(hostname, signal, done);
      const socket = connect({
        host: probe.hostname,
        port: probe.port,
        lookup: lookUp,
        autoSelectFamily: true,
        signal,
      });
      const finish: Finish = (result) => {
        resolve(result);
        socket.destroy();
      };
      let isConnected = false;
      socket.on('error', () => finish(isConnected ? 'empty' : NO_CONNECTION));
      socket.once('connect', () => {
        isConnected = true;
        if (probe.path === undefined) finish({ connected: true });
        else ask(probe, socket, finish);
      });
    });
  }

  #lookUp(hostname: string, signal: AbortSignal, done: LookupCallback): void {
    const known = this.#lookups.get(hostname);
    const waiting = (known ?? new Set()).add(done);
    signal.addEventListener('abort', () => waiting.delete(done));
    if (known) return;
    this.#lookups.set(hostname, waiting);
    lookup(hostname, { all: true }, (error, addresses: LookupAddress[]) => {
      this.#lookups.delete(hostname);
      for (const each of waiting) each(error, addresses);
    });
  }
}

/** The status is the result, so a redirect is not followed and the body is not read. */
function ask({ hostname, port, path }: Probe, socket: Socket, finish: Finish): void {
  const headers = { 'user-agent': 'paceline-readiness', connection: 'close' };
  const options = { host: hostname, port, path, headers, maxHeaderSize: MAX_HEADER_BYTES };
  let interimAnswers = 0;
  request({ ...options, createConnection: () => socket })
    .on('response', ({ statusCode }) => finish(statusCode === undefined ? 'empty' : { statusCode }))
    .on('information', () => {
      if (++interimAnswers > MAX_INTERIM_ANSWERS) finish('empty');
    })
    .on('error', () => finish('empty'))
    .on('close', () => finish('empty'))
    .end();
}
