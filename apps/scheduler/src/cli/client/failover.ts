// The client of the commands. It tries one scheduler after another, until a leader answers or its patience ends.
import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiError,
  Client,
  ROUTES,
  type Answer,
  type ApiRequest,
  type BareRouteName,
  type HttpRequest,
  type RouteName,
} from '@paceline/api';
import type { NodeClient, NodeReply } from '@paceline/api/node';
import { printError } from '../../common/output.js';
import { prepareRepeat } from './repeats.js';
import { clientAt, type Schedulers } from './schedulers.js';

/** For addresses that have never answered: enough for a service manager's restart, and little for a mistake. */
const FIRST_CONTACT_MS = 5000;
const RETRY_MS = 100;
/** A change of leader is usually over by then, and is not worth a word. */
const QUIET_MS = 1500;

/** These speak of the address that was tried. Any other error is the cluster's answer to the request. */
const FAULTS_OF_ADDRESS = new Set<ApiError['code']>([
  'unreachable',
  'not-leader',
  'store-unavailable',
  'rate-limited',
  'bad-answer',
  'untrusted-certificate',
  'insecure-redirect',
  'unknown-host',
]);

/** With these, a scheduler turns a request away unread. So they tell nothing of what became of an earlier attempt. */
const UNREAD = new Set<ApiError['code']>([...FAULTS_OF_ADDRESS, 'unauthorized', 'forbidden']);

/** Within `run`, no request is tried again after this time of `performance.now()`. */
export const retryDeadline = new AsyncLocalStorage<number>();

type Attempt<Result> = (client: NodeClient) => Promise<Result>;

export class FailoverClient extends Client<NodeReply> {
  readonly #schedulers: () => Promise<Schedulers>;
  readonly #patienceMs: number;
  /** An outage is told once, however many requests meet it. */
  #hasToldOfOutage = false;

  constructor(schedulers: () => Promise<Schedulers>, patienceMs: number) {
    super((request) => this.#persist(({ transport }) => transport(request), request));
    this.#schedulers = schedulers;
    this.#patienceMs = patienceMs;
  }

  override call<Name extends BareRouteName>(name: Name): Promise<Answer<Name>>;
  override call<Name extends RouteName>(name: Name, request: ApiRequest<Name>): Promise<Answer<Name>>;
  override async call(name: RouteName, given = {}): Promise<unknown> {
    const request = given as ApiRequest<RouteName>;
    const send = (client: Client): Promise<unknown> => client.call(name, request);
    if (ROUTES[name].needs === 'read' || ROUTES[name].method === 'GET') return this.#persist(send, request);

    const repeat = (await prepareRepeat(this, name, request)) ?? send;
    // The other addresses must be known by the time that the answer to a change is lost.
    if (!(await this.#schedulers()).hasAnswered) await this.call('getStatus');
    let attempts = 0;
    return this.#persist((client) => (++attempts > 1 ? repeat : send)(client), request).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      throw error.mayPass || (attempts > 1 && UNREAD.has(error.code)) ? withDoubt(error, given) : error;
    });
  }

  override open<Name extends RouteName>(name: Name, request: ApiRequest<Name>): Promise<NodeReply> {
    return this.#persist((client) => client.open(name, request), request);
  }

  /** A client of the scheduler that sent the last request on to the leader, if one did. */
  async standby(): Promise<NodeClient | undefined> {
    const { target, standby } = await this.#schedulers();
    return standby === undefined ? undefined : clientAt(target, standby);
  }

  async #persist<Result>(attempt: Attempt<Result>, { signal }: Pick<HttpRequest, 'signal'>): Promise<Result> {
    const schedulers = await this.#schedulers();
    const startedAtMs = performance.now();
    let failedAtMs: number | undefined;
    // Only once, since two addresses may lead to one scheduler that is merely slow.
    let onSuperseded: (() => void) | undefined = () => (onSuperseded = undefined);
    while (true) {
      const faults: ApiError[] = [];
      for (const address of schedulers.addresses) {
        const client = new Client((request) => schedulers.send(address, request, onSuperseded));
        try {
          const result = await attempt(client);
          this.#hasToldOfOutage = false;
          return result;
        } catch (error) {
          if (!(error instanceof ApiError) || !FAULTS_OF_ADDRESS.has(error.code) || signal?.aborted) throw error;
          failedAtMs ??= performance.now();
          faults.push(error);
        }
      }
      const [fault, nowMs] = [allOf(faults), performance.now()];
      if (!fault.mayPass || nowMs >= this.#deadlineMs(schedulers, startedAtMs, failedAtMs ?? nowMs)) throw fault;
      if (!this.#hasToldOfOutage && nowMs - startedAtMs >= QUIET_MS) {
        printError([...fault.message.split('\n'), 'Trying again.']);
        this.#hasToldOfOutage = true;
      }
      await sleep(RETRY_MS);
    }
  }

  #deadlineMs({ hasAnswered, target }: Schedulers, startedAtMs: number, failedAtMs: number): number {
    const firstContactMs = target.isDefault ? 0 : Math.min(FIRST_CONTACT_MS, this.#patienceMs);
    const ownMs = hasAnswered ? failedAtMs + this.#patienceMs : startedAtMs + firstContactMs;
    return Math.min(ownMs, retryDeadline.getStore() ?? Infinity);
  }
}

/** A lasting fault names the error, since it has a remedy. It may pass if any of the faults may. */
function allOf(faults: readonly ApiError[]): ApiError {
  const code = (faults.find(({ mayPass }) => !mayPass) ?? faults[0])?.code ?? 'unreachable';
  const messages = new Set(faults.map(({ message }) => message));
  return new ApiError(
    code,
    [...messages].join('\n'),
    faults.some(({ mayPass }) => mayPass),
  );
}

function withDoubt({ code, message }: ApiError, { headers }: Pick<HttpRequest, 'headers'>): ApiError {
  const key = headers?.['idempotency-key'];
  const remedy = key === undefined ? 'It is safe to repeat.' : `To repeat it safely, add --idempotency-key ${key}`;
  return new ApiError(code, `${message}\nThe change may have taken effect. ${remedy}`, true);
}
