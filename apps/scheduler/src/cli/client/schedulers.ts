// The schedulers of one cluster as a command finds them: those that it was given, and those that they name.
import { ApiError, Client, PEERS_HEADER, SCHEDULER_HEADER, unreachable, type HttpRequest } from '@paceline/api';
import { nodeTransport, type NodeClient, type NodeReply } from '@paceline/api/node';
import { findOwnerToken } from '../../common/owner-token.js';
import type { Target } from './target.js';
import { checkRedirect, peersToLearn } from './trust.js';

const MAX_REDIRECTS = 3;
/** Time for a lost packet to be sent twice more. A machine that is gone must not use up the whole wait. */
const CONNECT_LIMIT_MS = 4000;
/** While an answer is outstanding, the other schedulers are asked this often whether one of them has taken over. */
const WATCH_MS = 2000;

/** Talks to that address alone, and once. */
export function clientAt({ token, ca }: Target, url: string): NodeClient {
  return new Client(nodeTransport({ url, token, ca, findToken: findOwnerToken, connectLimitMs: CONNECT_LIMIT_MS }));
}

export class Schedulers {
  readonly target: Target;
  hasAnswered = false;
  /** The address that sent the last request on to the leader. */
  standby: string | undefined;

  readonly #known: Set<string>;
  #latest: string;

  constructor(target: Target) {
    this.target = target;
    this.#known = new Set(target.addresses);
    this.#latest = target.addresses[0];
  }

  /** The likeliest leader comes first. */
  get addresses(): string[] {
    return [...new Set([this.#latest, ...this.#known])];
  }

  /** Follows redirects. With `onSuperseded`, it gives up on a scheduler that stays silent while another one leads. */
  async send(address: string, request: HttpRequest, onSuperseded?: () => void): Promise<NodeReply> {
    let url = new URL(address + request.path);
    let isBehindProxy = false;
    try {
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const reply = await this.#exchange(url, request, onSuperseded);
        const { location, [SCHEDULER_HEADER]: advertised } = reply.message.headers;
        const next = reply.status === 307 && location !== undefined ? URL.parse(location, url.href) : null;
        this.#learnFrom(url, reply);
        if (!next) {
          if (reply.status < 500) this.#latest = this.#addressOf(url) ?? address;
          this.standby = redirects > 0 ? address : undefined;
          return reply;
        }
        reply.message.resume();
        isBehindProxy ||= advertised !== undefined && advertised !== url.origin;
        if (this.#addressOf(next) === undefined) checkRedirect(url, next);
        url = next;
      }
    } catch (error) {
      // The leader's own address need not be of any use from here. The proxy will soon lead to it.
      throw isBehindProxy && error instanceof ApiError ? new ApiError(error.code, error.message, true) : error;
    }
    throw new ApiError('not-leader', 'The schedulers do not agree on a leader yet.', true);
  }

  async #exchange(url: URL, request: HttpRequest, onSuperseded: (() => void) | undefined): Promise<NodeReply> {
    const { transport } = clientAt(this.target, url.origin);
    const direct = { ...request, path: url.pathname + url.search };
    const others = this.addresses.filter((address) => address !== this.#addressOf(url));
    if (!onSuperseded || others.length === 0) return transport(direct);

    const [superseded, answered] = [new AbortController(), new AbortController()];
    const probe = async (address: string): Promise<void> => {
      const { role } = await clientAt({ ...this.target, token: undefined }, address).call('checkReadiness', {
        signal: answered.signal,
      });
      if (role === 'leader' && !answered.signal.aborted) superseded.abort();
    };
    const watch = setInterval(() => void Promise.allSettled(others.map(probe)), WATCH_MS);
    const signal = AbortSignal.any([superseded.signal, ...(request.signal ? [request.signal] : [])]);
    try {
      return await transport({ ...direct, signal });
    } catch (error) {
      if (!superseded.signal.aborted) throw error;
      onSuperseded();
      throw unreachable(url, 'it is silent, and another scheduler leads');
    } finally {
      clearInterval(watch);
      answered.abort();
    }
  }

  #learnFrom(url: URL, { message: { headers } }: NodeReply): void {
    this.hasAnswered = true;
    const [address, advertised, peers] = [this.#addressOf(url), headers[SCHEDULER_HEADER], headers[PEERS_HEADER]];
    if (address === undefined || typeof advertised !== 'string' || typeof peers !== 'string') return;
    for (const peer of peersToLearn(address, advertised, peers.split(','))) this.#known.add(peer);
  }

  #addressOf({ href }: URL): string | undefined {
    return [...this.#known].find((address) => href.startsWith(`${address}/`));
  }
}
